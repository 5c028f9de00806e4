import type { FreezeSpec } from '@brupop/models/policy';
import { MOMENT_PATTERN } from '@brupop/models/policy-fields';
import { timestamp } from '@brupop/models/primitives';
import { DAY, parseTimeOfDay } from './calendar.ts';
import { PolicyError } from './errors.ts';
import type { Freeze } from './rules.ts';

function parseMoment(text: string, timeOfBareDate: number): number {
  const [, date = '', hour, minute, second = '0', zone = ''] = MOMENT_PATTERN.exec(text) ?? [];
  const midnight = Date.parse(date);
  const [, sign, offsetHours = '0', offsetMinutes = '0'] = /^([+-])(\d\d):?(\d\d)?$/.exec(zone) ?? [];
  const offset = parseTimeOfDay(`${offsetHours}:${offsetMinutes}`);
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(midnight) || !timestamp(midnight).startsWith(date) || offset === undefined) {
    throw new PolicyError(`${text} is not in the calendar; dates are written year-month-day`);
  }
  return (
    midnight + (parseTimeOfDay(`${hour}:${minute}:${second}`) ?? timeOfBareDate) - (sign === '-' ? -offset : offset)
  );
}

/** "Until the 30th" includes the 30th: of the two readings, that is the one that reboots nothing by surprise. */
export function parseFreeze(spec: FreezeSpec): Freeze {
  const [from, until] = [parseMoment(spec.from, 0), parseMoment(spec.until, DAY)];
  if (until <= from) throw new PolicyError('until must be later than from');
  return { from, until, reason: spec.reason ?? '' };
}
