import { paragraph } from './layout.ts';
import { escapeCharacter, type Line, render, toned, UNPRINTABLE } from './line.ts';

const PIPE_WIDTH = 80;
/** Longer lines are hard to read, however wide the window. */
const WIDEST = 120;
const NARROWEST = 40;

export function screenWidth(stream: NodeJS.WriteStream = process.stdout): number {
  return stream.isTTY && stream.columns > 0 ? Math.max(NARROWEST, Math.min(stream.columns, WIDEST)) : PIPE_WIDTH;
}

/** Whether the stream is a terminal that can redraw. */
export function isInteractive(stream: NodeJS.WriteStream = process.stdout): boolean {
  return stream.isTTY && process.env.TERM !== 'dumb';
}

export function usesColor(stream: NodeJS.WriteStream = process.stdout): boolean {
  return isInteractive(stream) && !process.env.NO_COLOR;
}

export function print(lines: readonly Line[], stream: NodeJS.WriteStream = process.stdout): void {
  const color = usesColor(stream);
  stream.write(lines.map((line) => `${render(line, color)}\n`).join(''));
}

/** Prints each sentence as a paragraph of its own. */
export function say(...sentences: string[]): void {
  print(sentences.flatMap((sentence) => paragraph(sentence, screenWidth())));
}

export function warn(message: string): void {
  print(paragraph(message, screenWidth(process.stderr), [toned('warn', 'warning: ')]), process.stderr);
}

export function printError(message: string, hint?: string): void {
  const width = screenWidth(process.stderr);
  print(paragraph(message, width, [toned('bad', 'error: ')]), process.stderr);
  if (hint) print(paragraph(hint, width, '       '), process.stderr);
}

export type DataFormat = 'json' | 'yaml';

/** Neither format escapes all that a terminal acts on. Both read `\uXXXX` in double quotes as the character itself. */
export async function formatData(format: DataFormat, value: unknown): Promise<string> {
  const text = format === 'json' ? `${JSON.stringify(value, null, 2)}\n` : (await import('./yaml.ts')).toYaml(value);
  return text.replace(UNPRINTABLE, (character) => (character === '\n' ? character : escapeCharacter(character)));
}

/** Prints `value` in the format that `-o` names, or else its view for people. */
export async function printResult<T>(
  format: DataFormat | undefined,
  value: T,
  view: (value: T, width: number) => readonly Line[],
): Promise<void> {
  if (format) process.stdout.write(await formatData(format, value));
  else print(view(value, screenWidth()));
}
