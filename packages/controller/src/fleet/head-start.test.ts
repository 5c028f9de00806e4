import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { HeadStart } from './head-start.ts';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

async function waitOf(headStart: HeadStart) {
  const start = Date.now();
  const waited = headStart.wait().then(() => Date.now() - start);
  await jest.runAllTimersAsync();
  return waited;
}

test.each([
  ['has just begun', 0, 10_000],
  ['began 7 s ago', 7000, 3000],
  ['began an hour ago', 3_600_000, 0],
  ['has a clock that is an hour ahead', -3_600_000, 10_000],
])('a standby whose leader %s', async (_, agoMs, waitMs) => {
  const ledSince = Date.now() - agoMs;
  expect(await waitOf(new HeadStart(() => ledSince))).toBe(waitMs);
});

test('without a leader it waits once, and not for each page', async () => {
  const headStart = new HeadStart(() => undefined);
  expect([await waitOf(headStart), await waitOf(headStart)]).toEqual([10_000, 0]);
});

test('a controller that leads waits no longer, and never again', async () => {
  const headStart = new HeadStart(() => undefined);
  setTimeout(headStart.end, 50);
  expect([await waitOf(headStart), await waitOf(headStart)]).toEqual([50, 0]);
});
