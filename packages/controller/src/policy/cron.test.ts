import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseCron } from './cron-syntax.ts';
import { cronSchedule } from './cron.ts';

const utc = (time: string) => Date.parse(`${time}Z`);
const SATURDAY_NOON = '2027-01-02T12:00';

function openings(expression: string) {
  const schedule = cronSchedule(expression);
  if (schedule.kind !== 'windows') throw new Error(`${expression} is ${schedule.kind}`);
  return schedule.at;
}

test.each(['* * * * * * *', '* * * * * *', '* * * ? * ?', '*/1 0-59 * * * Sun-Sat', '*******'])(
  '%s is always open',
  (line) => {
    expect(cronSchedule(line)).toEqual({ kind: 'always' });
  },
);

describe('a window', () => {
  test.each([
    ['* * 10-12 * * MON *', '2027-01-04T10:00', '2027-01-04T13:00'],
    ['* * 21-23,0-8 * * * *', '2027-01-02T21:00', '2027-01-03T09:00'],
    ['* 15-29 3 * * *', '2027-01-03T03:15', '2027-01-03T03:30'],
    ['10-19 0 0 * * *', '2027-01-03T00:00:10', '2027-01-03T00:00:20'],
    ['* * * * * 1', '2027-01-03T00:00', '2027-01-04T00:00'],
    ['* * * * * Mon-Fri', '2027-01-04T00:00', '2027-01-09T00:00'],
    ['* * * 13 * Fri', '2027-08-13T00:00', '2027-08-14T00:00'],
    ['* * * 28-31,1 Feb-Mar *', '2027-02-01T00:00', '2027-02-02T00:00'],
    ['* * * 29 Feb *', '2028-02-29T00:00', '2028-03-01T00:00'],
    ['* * * * * * 2030-2031', '2030-01-01T00:00', '2032-01-01T00:00'],
    ['* * * * 6 * */20', '2030-06-01T00:00', '2030-07-01T00:00'],
  ])('%s next lasts from %s to %s', (line, opens, closes) => {
    const at = openings(line);
    const [opensAt, closesAt] = [utc(opens), utc(closes)];
    expect(at(utc(SATURDAY_NOON))).toEqual({ open: false, opensAt, closesAt });
    expect(openings(line)(opensAt - 1).open).toBe(false);
    expect(at(opensAt)).toEqual({ open: true, closesAt });
    expect(openings(line)(closesAt - 1)).toEqual({ open: true, closesAt });
    expect(at(closesAt).open).toBe(false);
  });

  test('in a past year never opens', () => {
    expect(openings('* * * * * * 2020')(utc(SATURDAY_NOON))).toEqual({ open: false });
  });

  test('opens and shuts where a scan of the hours says', () => {
    const some = (min: number, max: number) =>
      fc.uniqueArray(fc.integer({ min, max }), { minLength: Math.ceil(max / 2), maxLength: max - 1, size: 'max' });
    fc.assert(
      fc.property(some(0, 23), some(1, 31), some(1, 7), fc.nat(20_000), (hours, days, weekdays, offset) => {
        const matches = (date: Date) =>
          hours.includes(date.getUTCHours()) &&
          days.includes(date.getUTCDate()) &&
          weekdays.includes(date.getUTCDay() + 1);
        const scan = (from: number, wanted: boolean) => {
          let time = from;
          while (matches(new Date(time)) !== wanted) time += 3_600_000;
          return time;
        };
        const now = utc(SATURDAY_NOON) + offset * 3_600_000;
        const opening = openings(`* * ${hours.join()} ${days.join()} * ${weekdays.join()}`)(now);
        expect([opening.opensAt ?? now, opening.closesAt]).toEqual([scan(now, true), scan(scan(now, true), false)]);
      }),
    );
  });
});

test.each([
  ['0 0 10 * * Mon', '2027-01-04T10:00'],
  ['0 0 12 * * *', '2027-01-03T12:00'],
  ['*/2 * * * * *', '2027-01-02T12:00:02'],
  ['0 * 2 * * *', '2027-01-03T02:00'],
  ['0 */90 * * * *', '2027-01-02T13:00'],
  ['0 5/20 * * * *', '2027-01-02T12:05'],
  ['@hourly', '2027-01-02T13:00'],
  [' @daily ', '2027-01-03T00:00'],
  ['@weekly', '2027-01-03T00:00'],
  ['@monthly', '2027-02-01T00:00'],
  ['@yearly', '2028-01-01T00:00'],
])('%s is a trigger that next fires at %s', (line, next) => {
  const schedule = cronSchedule(line);
  expect(schedule.kind === 'trigger' && schedule.nextAfter(utc(SATURDAY_NOON))).toBe(utc(next));
});

test.each([
  ['0 0 0 * January Monday', '0 0 0 * 1 2 *'],
  ['0 0 0 ? sep-DECEMBER Tues,thurs', '0 0 0 * 9-12 3,5'],
  ['0\t0  0 * * Mon, Wed', '0 0 0 * * 2,4'],
  ['0 0 1 - 5 / 2 * * Mon - Fri/2', '0 0 1,3,5 * * 2,4,6'],
  ['00 00 02 */10 * *', '0 0 2 1,11,21,31 * *'],
])('%j is the same as %j', (line, plain) => {
  expect(parseCron(line)).toEqual(parseCron(plain));
});

test.each([
  ['30 2 * * 6', 'Write "0 30 2 * * Sat *" to start a rollout at that time, or "* * 2 * * Sat *" to allow updates'],
  ['0 2 * * 5-7', '"0 0 2 * * Fri,Sat,Sun *"'],
  ['0 2 1 * *', '"0 0 2 1 * * *"'],
  ['* * 24 * * *', '24 is no hour: use 0 to 23'],
  ['* * * * * 0', '0 is no day of week: use 1 to 7 (1 is Sunday)'],
  ['* * * * * Mo', 'Mo is no day of week'],
  ['* * * L * *', 'L is no day of month'],
  ['* * 22-2 * * *', 'the hour range 22-2 runs backwards: write 22-23,0-2'],
  ['*/0 * * * * *', 'the step in */0 must be at least 1'],
  ['* * * 30 Feb *', 'no date has that day'],
  ['* * * * * Mon#2', 'a cron expression has second, minute'],
  ['* * * * * * * *', 'a cron expression has second, minute'],
  ['@reboot', 'a cron expression has second, minute'],
])('%s is refused', (line, message) => {
  expect(() => cronSchedule(line)).toThrow(message);
});

test('an overlong expression is refused unread', () => {
  expect(() => cronSchedule(' '.repeat(1e6))).toThrow('1024 characters at most');
});
