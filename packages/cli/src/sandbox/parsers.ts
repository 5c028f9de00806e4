import { InvalidArgumentError } from 'commander';
import valid from 'semver/functions/valid.js';
import { parseDuration } from '@brupop/models/duration';

const LONGEST_MS = 24 * 3_600_000;

export function count(most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text.trim()) && Number(text) >= 1 && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
  };
}

export function version(text: string): string {
  const clean = valid(text.trim().replace(/^v/i, ''));
  if (clean === null) throw new InvalidArgumentError('Give a full version, such as 1.21.0.');
  return clean;
}

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined || ms > LONGEST_MS)
    throw new InvalidArgumentError('Give a time such as 500ms, 20s or 1m30s, up to 24h.');
  return ms;
}

export function folder(text: string): string {
  // As from an unset shell variable; it would mean the current folder.
  if (text.trim() === '') throw new InvalidArgumentError('Give a folder.');
  return text;
}

export function choice<T extends string>(choices: readonly T[]): (text: string) => T {
  return (text) => {
    const chosen = choices.find((each) => each === text.trim().toLowerCase());
    if (chosen === undefined) throw new InvalidArgumentError(`Give one of: ${choices.join(', ')}.`);
    return chosen;
  };
}
