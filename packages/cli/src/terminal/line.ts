// Views return lines of spans, never escape sequences. Only `render` makes those, after it has made each span
// printable, so no text from a cluster or a host can reach the terminal as a command.

import { styleText } from 'node:util';

const TONES = { bold: 'bold', dim: 'dim', good: 'green', busy: 'cyan', warn: 'yellow', bad: 'red' } as const;
export type Tone = keyof typeof TONES;

export type Span = string | { text: string; tone: Tone | undefined };
export type Line = string | readonly Span[];

export function toned(tone: Tone | undefined, text: string): Span {
  return { text, tone };
}

export function textOf(span: Span): string {
  return typeof span === 'string' ? span : span.text;
}

export function toneOf(span: Span): Tone | undefined {
  return typeof span === 'string' ? undefined : span.tone;
}

export function spansOf(line: Line): readonly Span[] {
  return typeof line === 'string' ? [line] : line;
}

/** Characters that make a terminal act, or that reorder the text around them. */
export const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

export function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** One line of inert text. What could act is spelled out rather than dropped, so that it can be noticed. */
export function printable(text: string): string {
  return text.replace(/[\t\r\n]+/g, ' ').replace(UNPRINTABLE, escapeCharacter);
}

export function render(line: Line, color: boolean): string {
  return spansOf(line)
    .map((span) => {
      const text = printable(textOf(span));
      const tone = toneOf(span);
      return color && tone && text ? styleText(TONES[tone], text, { validateStream: false }) : text;
    })
    .join('')
    .trimEnd();
}
