import { formatDuration, parseDuration } from '@brupop/models/duration';
import type { WindowSpec } from '@brupop/models/policy';
import { DAY, formatTimeOfDay, indexOfName, parseTimeOfDay, WEEKDAYS } from './calendar.ts';
import { PolicyError } from './errors.ts';
import { cachedSchedule } from './openings.ts';
import type { Opening, Schedule } from './rules.ts';
import { firstInstant, parseTimeZone, type TimeZone } from './time-zone.ts';

export interface Window {
  /** 0 is Sunday. */
  days: ReadonlySet<number>;
  startMs: number;
  /** Absent: until midnight, however long the day is. */
  durationMs?: number;
  zone: TimeZone;
}

interface Interval {
  from: number;
  until: number;
}

export const EVERY_DAY: ReadonlySet<number> = new Set(WEEKDAYS.keys());

const MAX_DURATION_DAYS = 7;
/** A weekly window may lose a turn to the skipped hour, and then last a week. */
const LOOK_AHEAD_DAYS = 14 + MAX_DURATION_DAYS + 1;

/** `Fri-Mon` runs over the weekend. */
function daysIn(range: string): number[] {
  const [first = 0, last = first] = range.split('-').map((name) => indexOfName(WEEKDAYS, name));
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, step) => (first + step) % 7);
}

/** Takes a window that the schema has accepted. */
export function parseWindow({ days, start = '', duration = '', timeZone = '' }: WindowSpec): Window {
  const durationMs = parseDuration(duration);
  if (durationMs !== undefined && durationMs > MAX_DURATION_DAYS * DAY) {
    throw new PolicyError(`the duration ${duration} is longer than the week in which a window repeats`);
  }
  return {
    days: days ? new Set(days.flatMap(daysIn)) : EVERY_DAY,
    startMs: parseTimeOfDay(start) ?? 0,
    durationMs,
    zone: parseTimeZone(timeZone),
  };
}

export function describeWindow({ days, startMs, durationMs, zone }: Window): string {
  const names = days.size === 7 ? 'daily' : [...days].map((day) => WEEKDAYS[day]?.slice(0, 3)).join(',');
  const hours = durationMs === undefined ? 'all day' : `${formatTimeOfDay(startMs)} for ${formatDuration(durationMs)}`;
  return `${names} ${hours} ${zone.name}`;
}

/**
 * When the clocks change, "22:00 for 6h" may mean six hours or until 04:00. The window shuts at whichever comes first,
 * so no drain starts at a time that either reading forbids.
 */
function occurrence({ startMs, durationMs, zone }: Window, midnight: number): Interval {
  const from = firstInstant(zone, midnight + startMs);
  const byTheClock = firstInstant(zone, midnight + startMs + (durationMs ?? DAY));
  return { from, until: Math.min(byTheClock, from + (durationMs ?? Infinity)) };
}

function occurrencesAround(window: Window, now: number): Interval[] {
  const today = Math.floor(window.zone.wallTime(now) / DAY) * DAY;
  const intervals: Interval[] = [];
  for (let day = -MAX_DURATION_DAYS; day <= LOOK_AHEAD_DAYS + 1; day++) {
    const midnight = today + day * DAY;
    if (window.days.has(new Date(midnight).getUTCDay())) intervals.push(occurrence(window, midnight));
  }
  return intervals;
}

function openingAt(windows: readonly Window[], now: number): Opening {
  const [first, ...later] = windows
    .flatMap((window) => occurrencesAround(window, now))
    .filter(({ from, until }) => until > Math.max(from, now))
    .sort((a, b) => a.from - b.from);
  if (!first) return { open: false };

  const end = later.reduce((until, next) => (next.from <= until ? Math.max(until, next.until) : until), first.until);
  const closesAt = end < now + LOOK_AHEAD_DAYS * DAY ? end : undefined;
  return first.from <= now ? { open: true, closesAt } : { open: false, opensAt: first.from, closesAt };
}

/** Open while any of the windows is. Windows that touch or overlap make one opening. */
export function windowSchedule(windows: readonly Window[]): Schedule {
  return cachedSchedule((now) => openingAt(windows, now));
}
