import { expect, test } from '@jest/globals';
import { type Ending, reconnectDelayMs } from './reconnect.ts';

const longest = (ending: Ending, setbacks: number, spreadMs = 0) =>
  reconnectDelayMs(ending, setbacks, spreadMs, () => 1);
const shortest = (ending: Ending, setbacks: number, spreadMs = 0) =>
  reconnectDelayMs(ending, setbacks, spreadMs, () => 0);

test.each(['closed', 'unreachable'] as const)('a first try after %s comes within tens of milliseconds', (kind) => {
  expect(longest({ kind }, 1)).toBeLessThanOrEqual(50);
});

test('agents that lose one apiserver together spread out', () => {
  expect(longest({ kind: 'broken' }, 1) - shortest({ kind: 'broken' }, 1)).toBeGreaterThanOrEqual(1000);
});

test.each(['closed', 'broken'] as const)(
  'a large fleet whose streams are %s comes back as slowly as it was told',
  (kind) => {
    expect(longest({ kind }, 1, 25_000) - shortest({ kind }, 1, 25_000)).toBeGreaterThanOrEqual(25_000);
    expect(
      [shortest({ kind: 'unreachable' }, 2, 25_000), longest({ kind: 'unreachable' }, 2, 25_000)].map(Math.round),
    ).toEqual([20_000, 30_000]);
  },
);

test('a long outage costs few tries, and leaves time for a second one within a minute of its end', () => {
  for (const ending of [{ kind: 'unreachable' }, { kind: 'rejected', retryAfterMs: 1000 }] as const) {
    expect(shortest(ending, 100)).toBeGreaterThanOrEqual(10_000);
    expect(longest(ending, 100)).toBeLessThan(30_000);
  }
});

test('Retry-After is the least wait', () => {
  expect(shortest({ kind: 'rejected', retryAfterMs: 5000 }, 1)).toBeGreaterThan(5000);
});
