import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { formatDuration, parseDuration } from './duration.ts';

test.each([
  ['0', 0],
  ['0s', 0],
  ['500ms', 500],
  ['90s', 90_000],
  ['15m', 900_000],
  ['1h30m', 5_400_000],
  ['1h 30m', 5_400_000],
  ['1.5h', 5_400_000],
  [' 2 h ', 7_200_000],
  ['1h0m0s', 3_600_000],
  ['1m5ms', 60_005],
  ['7d', 604_800_000],
  ['2w', 1_209_600_000],
])('reads %j', (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test.each(['', ' ', '15', '1h30', '-1h', 'h', '1M', '1y', '1,5h', '1e3s', 'soon', '1s'.repeat(10_000)])(
  'refuses bad duration %#',
  (text) => {
    expect(parseDuration(text)).toBeUndefined();
  },
);

test.each([
  [0, '0s'],
  [-5000, '0s'],
  [1500, '1s500ms'],
  [5_400_000, '1h30m'],
  [1_209_600_000, '14d'],
])('writes %d as %s', (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});

test('reads back whatever it writes', () => {
  fc.assert(fc.property(fc.integer({ min: 0, max: 1e13 }), (ms) => parseDuration(formatDuration(ms)) === ms));
});
