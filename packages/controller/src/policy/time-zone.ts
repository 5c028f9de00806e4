import { DAY, SECOND } from './calendar.ts';
import { PolicyError } from './errors.ts';

/** A wall time is what the zone's clocks show, as the epoch milliseconds at which UTC's would show the same. */
export interface TimeZone {
  name: string;
  wallTime: (instant: number) => number;
}

export const UTC: TimeZone = { name: 'UTC', wallTime: (instant) => instant };

const USE_IANA = 'use an IANA name such as Europe/Berlin or America/New_York, or UTC';

// Making a format costs as much as hundreds of uses, and policies are resolved again whenever one changes.
const formats = new Map<string, Intl.DateTimeFormat>();

function offsetFormat(timeZone: string): Intl.DateTimeFormat {
  const format = formats.get(timeZone) ?? new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  formats.set(timeZone, format);
  return format;
}

export function parseTimeZone(text: string): TimeZone {
  const name = text.trim().replaceAll(' ', '_');
  if (/^(UTC|GMT|Z|)$/i.test(name)) return UTC;
  // Intl takes BST for Bangladesh, and EST or an offset for a zone without summer time. Few people mean that.
  if (/^([a-z]{1,4}|(UTC|GMT)?_?[+-].*)$/i.test(name)) {
    throw new PolicyError(`${JSON.stringify(text)} does not say when the clocks change; ${USE_IANA}`);
  }
  try {
    const format = offsetFormat(name);
    return { name, wallTime: (instant) => instant + offsetIn(format.format(instant)) };
  } catch (cause) {
    throw new PolicyError(`unknown time zone ${JSON.stringify(text)}; ${USE_IANA}`, { cause });
  }
}

function offsetIn(formatted: string): number {
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(formatted) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60 * SECOND;
}

/** When the clocks first reach a wall time: the first pass of a repeated hour, or the jump over a skipped one. */
export function firstInstant(zone: TimeZone, wall: number): number {
  const candidates = [wall - DAY, wall + DAY].map((near) => wall - (zone.wallTime(near) - near));
  let [early, late] = [Math.min(...candidates), Math.max(...candidates)];
  if (zone.wallTime(early) >= wall) return early;
  while (late - early > 1) {
    const middle = Math.floor((early + late) / 2);
    if (zone.wallTime(middle) >= wall) late = middle;
    else early = middle;
  }
  return late;
}
