import { indexOfName, WEEKDAYS } from './calendar.ts';
import { PolicyError } from './errors.ts';

// Upstream's cron dialect. croner, which does the calendar work, refuses some of its spellings (`Monday`, `Mon, Wed`,
// `*/90`, `@daily`) and counts steps of years from another year, so each field is expanded to plain numbers first.

interface Field {
  name: string;
  min: number;
  max: number;
  names?: readonly string[];
}

const MONTHS = 'January February March April May June July August September October November December'.split(' ');

const FIELDS: readonly Field[] = [
  { name: 'second', min: 0, max: 59 },
  { name: 'minute', min: 0, max: 59 },
  { name: 'hour', min: 0, max: 23 },
  { name: 'day of month', min: 1, max: 31 },
  { name: 'month', min: 1, max: 12, names: MONTHS },
  { name: 'day of week', min: 1, max: 7, names: WEEKDAYS },
  { name: 'year', min: 1970, max: 2100 },
];

const CRONTAB_WEEKDAY: Field = { name: 'day of week', min: 0, max: 7, names: WEEKDAYS };

const MACROS = new Map([
  ['@yearly', '0 0 0 1 1 *'],
  ['@monthly', '0 0 0 1 * *'],
  ['@weekly', '0 0 0 * * 1'],
  ['@daily', '0 0 0 * * *'],
  ['@hourly', '0 0 * * * *'],
]);

const MAX_LENGTH = 1024;
const FORM = 'second, minute, hour, day of month, month, day of week (1 is Sunday) and optionally year, in UTC';

// Upstream allows spaces around every separator, and needs none between fields that cannot run together.
const TERM = String.raw`(?:[*?]|(?:\d+|[a-z]+)(?:-(?:\d+|[a-z]+))?)(?:/\d+)?`;
const FIELD_TEXT = new RegExp(`${TERM}(?:,${TERM})*`, 'gi');

/** The values of one field that match and that do not, each in rising order. */
export interface FieldValues {
  matching: number[];
  others: number[];
}

function span(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, step) => first + step);
}

function valueOf(text: string, { name, min, max, names = [] }: Field): number {
  const value = /^\d/.test(text) ? Number(text) : min + indexOfName(names, text);
  if (value >= min && value <= max) return value;
  throw new PolicyError(`${text} is no ${name}: use ${min} to ${max}${names[0] ? ` (${min} is ${names[0]})` : ''}`);
}

function expandTerm(term: string, field: Field): number[] {
  const [range = '', step] = term.split('/');
  if (Number(step) === 0) throw new PolicyError(`the step in ${term} must be at least 1`);
  const [first = field.min, last = step === undefined ? first : field.max] = /^[*?]$/.test(range)
    ? [field.min, field.max]
    : range.split('-').map((end) => valueOf(end, field));
  if (first > last) {
    throw new PolicyError(
      `the ${field.name} range ${range} runs backwards: write ${first}-${field.max},${field.min}-${last}`,
    );
  }
  return span(first, last).filter((value) => (value - first) % Number(step ?? 1) === 0);
}

function expand(text: string, field: Field): FieldValues {
  const chosen = new Set(text.split(',').flatMap((term) => expandTerm(term, field)));
  const all = span(field.min, field.max);
  return { matching: all.filter((value) => chosen.has(value)), others: all.filter((value) => !chosen.has(value)) };
}

/** Weekdays are named in the advice, because crontab counts them from 0 and upstream from 1. */
function crontabAdvice([minute, hour, day, month, weekday = '*']: string[]): string {
  const { matching, others } = expand(weekday, CRONTAB_WEEKDAY);
  const names = new Set(matching.map((value) => WEEKDAYS[value % 7]?.slice(0, 3)));
  const rest = `${hour} ${day} ${month} ${others.length === 0 ? '*' : [...names].join(',')} *`;
  return (
    `five fields make a crontab line, but six or seven are needed: ${FORM}. ` +
    `Write "0 ${minute} ${rest}" to start a rollout at that time, or "* * ${rest}" to allow updates during those hours`
  );
}

/** All seven fields, from the second to the year. */
export function parseCron(expression: string): FieldValues[] {
  if (expression.length > MAX_LENGTH)
    throw new PolicyError(`a cron expression may have ${MAX_LENGTH} characters at most`);
  const line = MACROS.get(expression.trim().toLowerCase()) ?? expression.replace(/\s*([,/-])\s*/g, '$1');
  const texts = line.match(FIELD_TEXT) ?? [];
  const wellFormed = line.replace(FIELD_TEXT, '').trim() === '';
  if (wellFormed && texts.length === 5) throw new PolicyError(crontabAdvice(texts));
  if (!wellFormed || texts.length < 6 || texts.length > 7) {
    throw new PolicyError(`a cron expression has ${FORM}, such as "* * 2-4 * * Sat *"`);
  }
  return FIELDS.map((field, index) => expand(texts[index] ?? '*', field));
}
