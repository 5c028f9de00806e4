export const SECOND = 1000;
export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

/** In the order of Date's `getUTCDay`. */
export const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];

/** The position of a name given by its first three letters or more, in any case; -1 if there is none. */
export function indexOfName(names: readonly string[], text: string): number {
  const prefix = text.trim().toLowerCase();
  return prefix.length < 3 ? -1 : names.findIndex((name) => name.toLowerCase().startsWith(prefix));
}

/** Milliseconds after midnight, from `H:M` or `H:M:S`. */
export function parseTimeOfDay(text: string): number | undefined {
  const match = /^([01]?\d|2[0-3]):([0-5]?\d)(?::([0-5]?\d))?$/.exec(text.trim());
  if (!match) return undefined;
  const [, hours, minutes, seconds = 0] = match;
  return ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * SECOND;
}

export function formatTimeOfDay(ms: number): string {
  return new Date(ms).toISOString().slice(11, ms % 60_000 === 0 ? 16 : 19);
}
