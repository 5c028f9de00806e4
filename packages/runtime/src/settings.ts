import { parseDuration } from '@brupop/models/duration';
import * as z from 'zod';

export type Environment = Readonly<Record<string, string | undefined>>;

/** Its message is one line, and all that a person needs to correct the setting. */
export class SettingsError extends Error {
  override name = 'SettingsError';
}

const SHOWN_VALUE_LENGTH = 80;

/** YAML, Helm and shells all leave spaces or a pair of quotes around values. */
function tidy(raw: string | undefined): string | undefined {
  const text = raw
    ?.trim()
    .replace(/^(["'])(.*)\1$/s, '$2')
    .trim();
  return text === '' ? undefined : text;
}

/**
 * Reads one variable for each key of `shape`; a blank one counts as unset. A schema's message should complete the
 * sentence "NAME ...", as "must be a port from 1 to 65535" does.
 */
export function readSettings<Shape extends Record<string, z.ZodType>>(
  shape: Shape,
  env: Environment,
): z.output<z.ZodObject<Shape>> {
  const given = Object.fromEntries(Object.keys(shape).map((name) => [name, tidy(env[name])]));
  const result = z.object(shape).safeParse(given);
  if (result.success) return result.data;

  const problems = result.error.issues.map(({ path, message }) => {
    const name = String(path[0]);
    const value = given[name];
    if (value === undefined) return `${name} is not set${message.startsWith('must') ? `: it ${message}` : ''}`;
    return `${name} is ${JSON.stringify(value.slice(0, SHOWN_VALUE_LENGTH))}: ${message.replace(/^must/, 'it must')}`;
  });
  throw new SettingsError(problems.join('; ').replace(/\s+/g, ' '));
}

/** A setting that `parse` understands, or else refuses by returning undefined. `accepted` follows "must be". */
export function parsedSetting<T>(accepted: string, parse: (text: string) => T | undefined): z.ZodType<T, string> {
  const message = `must be ${accepted}`;
  return z
    .string(message)
    .transform((text): unknown => parse(text))
    .pipe(z.custom<T>((value) => value !== undefined, message));
}

export function textSetting(accepted: string): z.ZodType<string, string> {
  return parsedSetting(accepted, (text) => text);
}

/** One of `choices`, in any case. */
export function choiceSetting<const Choice extends string>(choices: readonly Choice[]): z.ZodType<Choice, string> {
  return parsedSetting(`one of ${choices.join(', ')}`, (text) =>
    choices.find((choice) => choice.toLowerCase() === text.toLowerCase()),
  );
}

export function integerSetting(min: number, max: number, noun = 'a whole number'): z.ZodType<number, string> {
  return parsedSetting(`${noun} from ${min} to ${max}`, (text) => {
    const value = Number(text);
    return /^[+-]?\d+$/.test(text) && value >= min && value <= max ? value : undefined;
  });
}

export const portSetting = integerSetting(1, 65535, 'a port');

export const booleanSetting = parsedSetting('true or false', (text) => {
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  return /^(false|no|off|0)$/i.test(text) ? false : undefined;
});

/** Yields milliseconds. The bounds are durations too, such as `1s`. */
export function durationSetting({ min, max }: { min?: string; max?: string } = {}): z.ZodType<number, string> {
  const bounds = [min && `, at least ${min}`, max && `, at most ${max}`].join('');
  const [lowest = 0, highest = Infinity] = [min, max].map((bound) => (bound ? parseDuration(bound) : undefined));
  return parsedSetting(`a duration such as 30s, 2m or 1h30m${bounds}`, (text) => {
    const ms = parseDuration(text);
    return ms !== undefined && ms >= lowest && ms <= highest ? ms : undefined;
  });
}
