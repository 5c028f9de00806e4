import type { WindowSpec } from '@brupop/models/policy';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { DAY, HOUR } from './calendar.ts';
import { describeWindow, parseWindow, windowSchedule } from './windows.ts';

function openings(...specs: WindowSpec[]) {
  const schedule = windowSchedule(specs.map(parseWindow));
  if (schedule.kind !== 'windows') throw new Error(schedule.kind);
  return schedule.at;
}

const utc = (time: string) => Date.parse(`${time}Z`);
const shut = (opens: string, closes: string) => ({ open: false, opensAt: utc(opens), closesAt: utc(closes) });
const openUntil = (closes: string) => ({ open: true, closesAt: utc(closes) });

// 2 January 2027 is a Saturday.
describe('a weekend night in Berlin', () => {
  const at = openings({ days: ['Sat', 'Sun'], start: '22:00', duration: '6h', timeZone: 'Europe/Berlin' });

  test.each([
    ['2027-01-02T20:59:59.999', shut('2027-01-02T21:00', '2027-01-03T03:00')],
    ['2027-01-02T21:00', openUntil('2027-01-03T03:00')],
    ['2027-01-03T02:59:59.999', openUntil('2027-01-03T03:00')],
    ['2027-01-03T03:00', shut('2027-01-03T21:00', '2027-01-04T03:00')],
    ['2027-01-04T01:00', openUntil('2027-01-04T03:00')],
    ['2027-01-04T03:00', shut('2027-01-09T21:00', '2027-01-10T03:00')],
    ['2027-07-01T00:00', shut('2027-07-03T20:00', '2027-07-04T02:00')],
    ['2027-01-02T22:00', openUntil('2027-01-03T03:00')],
  ])('at %s UTC', (now, opening) => {
    expect(at(utc(now))).toEqual(opening);
  });

  test('is worked out once while nothing changes', () => {
    expect(at(utc('2027-01-05T01:00'))).toBe(at(utc('2027-01-05T02:00')));
  });
});

describe('when the clocks change', () => {
  // Berlin goes from 02:00 to 03:00 on 28 March, and from 03:00 to 02:00 on 31 October, both at 01:00 UTC.
  test.each([
    ['Europe/Berlin', 'Sun', '2:00', '2h', '2027-03-28T01:00', '2027-03-28T02:00'],
    ['Europe/Berlin', 'Sun', '2:30', '1h', '2027-03-28T01:00', '2027-03-28T01:30'],
    ['Europe/Berlin', 'Sun', '1:30', '1h', '2027-03-28T00:30', '2027-03-28T01:00'],
    ['Europe/Berlin', 'Sat', '22:00', '6h', '2027-03-27T21:00', '2027-03-28T02:00'],
    ['Europe/Berlin', 'Sun', '2:00', '2h', '2027-10-31T00:00', '2027-10-31T02:00'],
    ['Europe/Berlin', 'Sun', '2:15', '30m', '2027-10-31T00:15', '2027-10-31T00:45'],
    ['Europe/Berlin', 'Sun', '3:00', '1h', '2027-10-31T02:00', '2027-10-31T03:00'],
    ['Europe/Berlin', 'Sat', '22:00', '6h', '2027-10-30T20:00', '2027-10-31T02:00'],
    ['America/New_York', 'Sun', '2:00', '2h', '2027-03-14T07:00', '2027-03-14T08:00'],
    ['America/New_York', 'Sun', '1:00', '2h', '2027-11-07T05:00', '2027-11-07T07:00'],
    ['Australia/Lord_Howe', 'Sun', '2:00', '1h', '2027-10-02T15:30', '2027-10-02T16:00'],
  ])('%s %s %s for %s lasts from %s to %s UTC', (timeZone, day, start, duration, opens, closes) => {
    const at = openings({ days: [day], start, duration, timeZone });
    expect(at(utc(opens) - DAY)).toEqual(shut(opens, closes));
    expect(at(utc(closes)).opensAt).toBeGreaterThan(utc(closes) + 6 * DAY);
  });

  test('a window inside the skipped hour waits for its next turn', () => {
    const at = openings({ days: ['Sun'], start: '2:15', duration: '30m', timeZone: 'Europe/Berlin' });
    expect(at(utc('2027-03-21T02:00'))).toEqual(shut('2027-04-04T00:15', '2027-04-04T00:45'));
  });

  test('a whole day lasts from midnight to midnight', () => {
    const at = openings({ days: ['Sun'], timeZone: 'Europe/Berlin' });
    expect(at(utc('2027-10-29T00:00'))).toEqual(shut('2027-10-30T22:00', '2027-10-31T23:00'));
  });

  test('a window is never open while the clocks show a time outside it', () => {
    const zones = ['Europe/Berlin', 'America/Santiago', 'Australia/Lord_Howe', 'Asia/Kathmandu', 'Pacific/Kiritimati'];
    const nights = ['2027-03-28', '2027-10-31', '2027-04-04', '2027-09-05', '2027-10-03'].map(Date.parse);
    const hours = (min: number, max: number) => fc.integer({ min, max });
    fc.assert(
      fc.property(
        fc.constantFrom(...zones),
        fc.constantFrom(...nights),
        hours(0, 23),
        hours(1, 23),
        (timeZone, night, start, length) => {
          const at = openings({ start: `${start}:00`, duration: `${length}h`, timeZone });
          const clock = new Intl.DateTimeFormat('en-GB', { timeZone, hour: 'numeric', hourCycle: 'h23' });
          const times = Array.from({ length: 96 }, (_, step) => night - DAY + (step * HOUR) / 2);
          return times.every((now) => !at(now).open || (Number(clock.format(now)) - start + 24) % 24 < length);
        },
      ),
      { numRuns: 50, seed: 1 },
    );
  });
});

test('windows that overlap or touch make one opening, across zones too', () => {
  const at = openings(
    { start: '3:00', duration: '1h', timeZone: 'Europe/Berlin' },
    { start: '0:00', duration: '2h' },
    { start: '0:30', duration: '10m' },
    { start: '5:00', duration: '1h' },
  );
  expect(at(utc('2027-01-01T23:00'))).toEqual(shut('2027-01-02T00:00', '2027-01-02T03:00'));
});

test('windows that cover the week never shut', () => {
  expect(openings({})(utc('2027-01-02T12:00'))).toEqual({ open: true });
  expect(openings({ days: ['Sun'], duration: '7d' })(utc('2027-01-02T23:59'))).toEqual({ open: true });
});

test.each([
  [{ days: ['sat', 'SUNDAY'], start: '2:00', duration: '90m' }, 'Sat,Sun 02:00 for 1h30m UTC'],
  [{ days: ['Tues', ' thurs '], start: '02:00:30', duration: '1h', timeZone: 'utc' }, 'Tue,Thu 02:00:30 for 1h UTC'],
  [{ days: ['Fri - Mon'], timeZone: 'America/New York' }, 'Fri,Sat,Sun,Mon all day America/New_York'],
  [{ days: ['Mon-Sun'], duration: '1h', timeZone: ' asia/tokyo' }, 'daily 00:00 for 1h asia/tokyo'],
])('%j means %s', (spec, meaning) => {
  expect(describeWindow(parseWindow(spec))).toBe(meaning);
});
