import { Cron } from 'croner';
import { SECOND } from './calendar.ts';
import { type FieldValues, parseCron } from './cron-syntax.ts';
import { PolicyError } from './errors.ts';
import { cachedSchedule } from './openings.ts';
import type { Schedule } from './rules.ts';

type NextAfter = (time: number) => number | undefined;

function matcher(fields: readonly string[]): NextAfter {
  const options = { utcOffset: 0, mode: '7-part', domAndDow: true, alternativeWeekdays: true } as const;
  const cron = new Cron(fields.join(' '), options);
  return (time) => cron.nextRun(new Date(time))?.getTime();
}

/** A window shuts as soon as any one field stops matching, which is the next match of that field's other values. */
function closingFinder(fields: readonly FieldValues[]): NextAfter {
  const closers = fields.flatMap(({ others }, index) =>
    others.length === 0 ? [] : matcher(fields.map((_, each) => (each === index ? others.join(',') : '*'))),
  );
  return (time) => {
    const closings = closers.flatMap((nextAfter) => nextAfter(time) ?? []);
    return closings.length === 0 ? undefined : Math.min(...closings);
  };
}

/** As upstream: an expression whose first two matches are one second apart is a window, and any other a trigger. */
export function cronSchedule(expression: string): Schedule {
  const fields = parseCron(expression);
  if (fields.every(({ others }) => others.length === 0)) return { kind: 'always' };

  const nextAfter = matcher(fields.map(({ matching, others }) => (others.length === 0 ? '*' : matching.join(','))));
  if (nextAfter(0) === undefined) throw new PolicyError('no date has that day, month, weekday and year');
  const [first = 0, second] = fields[0]?.matching ?? [];
  if (second !== first + 1) return { kind: 'trigger', nextAfter };

  const closingAfter = closingFinder(fields);
  return cachedSchedule((now) => {
    const from = nextAfter(now - SECOND);
    if (from === undefined) return { open: false };
    const closesAt = closingAfter(from);
    return from <= now ? { open: true, closesAt } : { open: false, opensAt: from, closesAt };
  });
}
