import { parseDuration } from '@brupop/models/duration';
import { MAX_SLOTS } from '@brupop/models/ledger';
import { Version } from '@brupop/models/primitives';
import { InvalidArgumentError } from 'commander';

/** Some shells, and many CI templates, leave the quotes on. */
function bare(text: string): string {
  return text.trim().replace(/^(["'])(.*)\1$/, '$2');
}

export function versionArgument(text: string): string {
  const version = bare(text).replace(/^v/i, '');
  if (!Version.safeParse(version).success) throw new InvalidArgumentError('Give a whole version, such as 1.31.0.');
  return version;
}

const LONGEST_DURATION_MS = 10 * 366 * 86_400_000;

/** In milliseconds. */
export function durationArgument(text: string): number {
  // `1M` stays as it is, and is refused: it might mean a month.
  const ms = parseDuration(bare(text).replace(/[WDHS]/g, (unit) => unit.toLowerCase()));
  if (ms === undefined) throw new InvalidArgumentError('Give a duration with a unit, such as 90s, 1h30m or 7d.');
  if (ms > LONGEST_DURATION_MS) throw new InvalidArgumentError('Give at most ten years.');
  return ms;
}

export function countArgument(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(bare(text))) throw new InvalidArgumentError('Give a whole number from 1.');
  return Number(bare(text));
}

export type Budget = { count: number } | { percent: number };

export function budgetArgument(text: string): Budget {
  const word = bare(text).toLowerCase();
  if (word === 'unlimited') return { count: MAX_SLOTS };
  const [, digits, percent] = /^([1-9]\d*) ?(%?)$/.exec(word) ?? [];
  const amount = Number(digits);
  if (amount <= (percent ? 100 : MAX_SLOTS)) return percent ? { percent: amount } : { count: amount };
  throw new InvalidArgumentError(`Give a count from 1 to ${MAX_SLOTS}, a percentage, or unlimited.`);
}

/** A node or a policy, also as `kubectl get -o name` prints it. */
export function nameArgument(text: string): string {
  const name = bare(text)
    .toLowerCase()
    .replace(/^[a-z.]+\//, '');
  if (!/^[a-z0-9][-a-z0-9.]{0,256}$/.test(name)) {
    throw new InvalidArgumentError('A name has letters, digits, dashes and dots.');
  }
  return name;
}

const MAX_REASON_LENGTH = 256;

export function reasonArgument(text: string): string {
  const reason = text.replace(/\s+/g, ' ').trim();
  if (reason.length > MAX_REASON_LENGTH) {
    throw new InvalidArgumentError(`Keep it to ${MAX_REASON_LENGTH} characters: every waiting node repeats it.`);
  }
  // The annotation `paused: false` does not pause.
  return reason.toLowerCase() === 'false' ? JSON.stringify(reason) : reason;
}

/** In epoch milliseconds: a duration back from now, a date in UTC, or a time with its offset. */
export function sinceArgument(text: string): number {
  const word = bare(text);
  if (!/^\d{4}-/.test(word)) return Date.now() - durationArgument(word);
  const time = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:[\d.]+)?(Z|[+-]\d\d:\d\d))?$/i.test(word) ? Date.parse(word) : NaN;
  // Date.parse turns 30 February into a day of March.
  if (Number.isNaN(time) || new Date(word.slice(0, 10)).getUTCDate() !== Number(word.slice(8, 10))) {
    throw new InvalidArgumentError('Give a date such as 2027-01-31, or a time such as 2027-01-31T18:00Z.');
  }
  return time;
}
