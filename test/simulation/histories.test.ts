import { expect, test } from '@jest/globals';
import { runHistories } from './run.ts';

const COUNT = Number(process.env.HISTORIES_PER_SEED ?? 150);

test.each([1, 2, 3, 4])('random histories keep every promise and converge (seed %d)', (seed) => {
  const { failure, histories, reboots, halts } = runHistories({ count: COUNT, seed });
  if (failure) throw new Error(failure);
  expect(histories).toBe(COUNT);
  // Histories in which nothing happens would keep every promise too.
  expect(reboots).toBeGreaterThan(COUNT);
  expect(halts).toBeGreaterThan(0);
});
