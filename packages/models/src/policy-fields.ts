import { z } from 'zod';
import { DURATION_PATTERN } from './duration.ts';

// The kinds of value in a policy. Each check is a CEL rule for the API server and a refinement for our own programs,
// made from one pattern. CEL is used instead of `pattern` because it can explain itself. Patterns keep to what both
// JavaScript and RE2 understand, and strings and lists are bounded so that the rules fit the API server's cost limit.

export interface CelRule {
  rule: string;
  message: string;
}

export function validations(...rules: CelRule[]): { 'x-kubernetes-validations': CelRule[] } {
  return { 'x-kubernetes-validations': rules };
}

function celMatches(pattern: RegExp): string {
  return `matches(r'${pattern.ignoreCase ? '(?i)' : ''}${pattern.source}')`;
}

export function text(pattern: RegExp, message: string, maxLength = 64): z.ZodString {
  return z
    .string()
    .max(maxLength, { abort: true })
    .refine((value) => pattern.test(value), message)
    .meta(validations({ rule: `self.${celMatches(pattern)}`, message }));
}

/**
 * A value that YAML may turn into a number. The API server prices the rule as if the string filled a whole request,
 * so the pattern has to stay under about 120 characters, and the value outside any list.
 */
export function numberOrText(pattern: RegExp, celForNumber: string, message: string): z.ZodType<number | string> {
  return z
    .union([z.int(), z.string()], message)
    .refine((value) => pattern.test(String(value)), message)
    .meta({
      'x-kubernetes-int-or-string': true,
      ...validations({ rule: `type(self) == int ? ${celForNumber} : self.${celMatches(pattern)}`, message }),
    });
}

/** One of some words, in any letter case. */
export function choice(...words: string[]): z.ZodString {
  return text(new RegExp(`^ *(${words.join('|')}) *$`, 'i'), `must be ${words.join(' or ')}`);
}

export const Duration = numberOrText(
  DURATION_PATTERN,
  'self == 0',
  'must be a duration with a unit, such as 90s, 1h30m or 7d',
);

const NONZERO_DURATION = new RegExp(String.raw`^ *(0+ ?[wdhms]+ *)*[0.]*[1-9]`);
const NONZERO_MESSAGE = 'must be a duration above zero with a unit, such as 90s, 15m or 1h30m';

export const PositiveDuration = z
  .string()
  .max(64, { abort: true })
  .refine((value) => DURATION_PATTERN.test(value) && NONZERO_DURATION.test(value), NONZERO_MESSAGE)
  .meta(
    validations({
      rule: `self.${celMatches(DURATION_PATTERN)} && self.${celMatches(NONZERO_DURATION)}`,
      message: NONZERO_MESSAGE,
    }),
  );

export const ObjectName = text(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, 'must be a Kubernetes name, in lower case', 253);

export const LabelKey = text(
  /^([a-z0-9][-a-z0-9.]*[/])?[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$/,
  'must be a label key such as topology.kubernetes.io/zone',
  317,
);

// A value that no label can have would select nothing, and leave the nodes to a laxer policy.
const LabelValue = text(
  /^([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?$/,
  'must be a label value: letters, digits, and inside it - _ or .',
  63,
);

const VALUES_MESSAGE = 'In and NotIn need values; Exists and DoesNotExist take none';

const Requirement = z
  .strictObject({
    key: LabelKey.describe('The label.'),
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How the label relates to `values`.'),
    values: z.array(LabelValue).max(256).optional().describe('The values for In and NotIn.'),
  })
  .refine(({ operator, values = [] }) => operator.endsWith('In') === values.length > 0, VALUES_MESSAGE)
  .meta(
    validations({
      rule: "self.operator.endsWith('In') == (has(self.values) && size(self.values) > 0)",
      message: VALUES_MESSAGE,
    }),
  );

export const Selector = z.strictObject({
  matchLabels: z
    .record(z.string(), LabelValue)
    .meta({ maxProperties: 64 })
    .optional()
    .describe('Labels that must all have these values.'),
  matchExpressions: z.array(Requirement).max(32).optional().describe('Requirements that must all hold.'),
});

const DAY = '(sun(day)?|mon(day)?|tue(s|sday)?|wed(nesday)?|thu(r|rs|rsday)?|fri(day)?|sat(urday)?)';

export const Days = text(
  new RegExp(`^ *${DAY}( *- *${DAY})? *$`, 'i'),
  'must be a day such as Sat or Saturday, or a range such as Mon-Fri',
);

export const TimeOfDay = text(
  /^ *([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d)? *$/,
  'must be a time on the 24-hour clock, such as "2:00" or "22:30"',
);

/** Groups: date, hour, minute, second, offset. A time without an offset could be anywhere's, so it is refused. */
export const MOMENT_PATTERN =
  /^ *(\d{4}-\d\d-\d\d)(?:[T ]([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?))? *$/i;

export const Moment = text(
  MOMENT_PATTERN,
  'must be a date such as 2027-11-25, or a time with its offset such as 2027-11-25T18:00:00Z or 2027-11-25T18:00+01:00',
);
