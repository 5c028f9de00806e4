export type TextFormat = 'full' | 'compact' | 'pretty';

interface Entry {
  time: string;
  level: string;
  name: string;
  msg?: string;
  [field: string]: unknown;
}

const COLOURS: Record<string, number> = { trace: 35, debug: 34, info: 32, warn: 33, error: 31, fatal: 31 };

/** Control, line-separator and text-direction characters: with them, quoted text could pose as a line of ours. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function fieldText([key, value]: [string, unknown]): string {
  const bare = typeof value === 'string' && /^[^\s"=]+$/.test(value);
  return printable(`${key}=${bare ? value : JSON.stringify(value)}`);
}

/** Turns one of pino's JSON lines into text. */
export function formatText(json: string, format: TextFormat, ansi: boolean): string {
  const { time, level, name, msg = '', ...fields } = JSON.parse(json) as Entry;
  const label = level.toUpperCase().padStart(5);
  const head = [
    time,
    ansi ? `\u001b[${COLOURS[level] ?? 0}m${label}\u001b[0m` : label,
    ...(format === 'compact' ? [] : [`${name}:`]),
    printable(msg),
  ].join(' ');
  return `${[head, ...Object.entries(fields).map(fieldText)].join(format === 'pretty' ? '\n    ' : ' ')}\n`;
}
