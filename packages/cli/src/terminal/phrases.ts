import { formatDuration } from '@brupop/models/duration';
import { isReason, type ReasonClass, REASONS } from '@brupop/models/reasons';
import type { Tone } from './line.ts';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

export function number(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** `1 node`, `5,000 nodes`. */
export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** At most two units, such as `3m20s` or `2d4h`. */
export function roughly(ms: number): string {
  const step = ms >= DAY ? HOUR : ms >= HOUR ? MINUTE : SECOND;
  return formatDuration(Math.round(ms / step) * step);
}

/** In UTC, like the logs and Events that it will be compared with. */
export function utc(time: number): string {
  return `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}

/** `2027-01-02 22:00 UTC (in 8h)`. */
export function moment(time: number, now: number): string {
  return `${utc(time)} (${time > now ? `in ${roughly(time - now)}` : `${roughly(now - time)} ago`})`;
}

/** `a, b, c and 4,997 more`. */
export function listed(names: readonly string[], limit = 3): string {
  const items = names.length > limit + 1 ? [...names.slice(0, limit), `${number(names.length - limit)} more`] : names;
  return items.length < 2 ? items.join('') : `${items.slice(0, -1).join(', ')} and ${items.at(-1) ?? ''}`;
}

export function sentence(text: string): string {
  return /[.!?]$/.test(text) ? text : `${text}.`;
}

export function versionChange(from: string | undefined, to: string | undefined): string {
  return to === undefined || to === from ? (from ?? 'unknown') : `${from ?? 'unknown'} → ${to}`;
}

/** Puts node-2 before node-10, and 1.9.0 before 1.20.0. */
export const naturalOrder = new Intl.Collator('en', { numeric: true }).compare;

export const CLASS_TONES: Record<ReasonClass, Tone | undefined> = {
  done: 'good',
  working: 'busy',
  waiting: undefined,
  blocked: 'warn',
  failed: 'bad',
};

/** A reason that only a newer controller knows counts as a wait. */
export function classOf(reason: string): ReasonClass {
  return isReason(reason) ? REASONS[reason].class : 'waiting';
}

/** The next thing for a person to do, if there is one. */
export function adviceFor(reason: string, node: string): string | undefined {
  const advice = isReason(reason) ? REASONS[reason].advice : undefined;
  return advice === 'Nothing.' ? undefined : advice?.replaceAll('NODE', () => node);
}
