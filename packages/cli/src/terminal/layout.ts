import { type Line, printable, type Span, spansOf, textOf, toned, toneOf } from './line.ts';

const GAP = 2;
/** A last column narrower than this moves to a line of its own. */
const NARROWEST_PROSE = 24;
const HANGING_INDENT = 4;
const LONGEST_COMMAND = 160;

export function widthOf(line: Line): number {
  return spansOf(line).reduce((sum, span) => sum + printable(textOf(span)).length, 0);
}

export function indent(lines: readonly Line[], columns = 2): Line[] {
  return lines.map((line) => [' '.repeat(columns), ...spansOf(line)]);
}

/** Breaks between words only. Names and `commands` stay whole even if too long, so that they can be copied. */
function breakLines(text: string, width: number): string[] {
  const words = (printable(text).match(/(?:`[^`]*`|\S)+/g) ?? []).flatMap((word) =>
    word.length > LONGEST_COMMAND ? word.split(' ') : word,
  );
  const lines: string[] = [];
  let line = '';
  for (const word of words) {
    if (line && line.length + 1 + word.length > width) {
      lines.push(line);
      line = word;
    } else {
      line = line ? `${line} ${word}` : word;
    }
  }
  return [...lines, line];
}

/** Wraps `text` after `lead`, and aligns the following lines under its start. */
export function paragraph(text: Span, width: number, lead: Line = ''): Line[] {
  const margin = widthOf(lead);
  return breakLines(textOf(text), width - margin).map((part, index) => [
    ...spansOf(index === 0 ? lead : ' '.repeat(margin)),
    toned(toneOf(text), part),
  ]);
}

/** Aligned columns. The last one is prose, and wraps. Columns with no content are left out. */
export function table(rows: readonly (readonly Span[])[], width: number, headings?: readonly string[]): Line[] {
  const [first] = rows;
  if (!first) return [];
  const all = headings ? [headings.map((heading) => toned('dim', heading)), ...rows] : rows;
  const last = first.length - 1;
  const columns = first
    .slice(0, last)
    .map((_, index) => ({
      index,
      size: GAP + all.reduce((widest, row) => Math.max(widest, widthOf([row[index] ?? ''])), 0),
    }))
    .filter(({ index }) => rows.some((row) => textOf(row[index] ?? '') !== ''));
  const room = width - columns.reduce((sum, { size }) => sum + size, 0);
  const cramped = room < NARROWEST_PROSE && rows.some((row) => widthOf([row[last] ?? '']) > room);

  return all.flatMap((row, position) => {
    const lead = columns.flatMap(({ index, size }) => {
      const cell = row[index] ?? '';
      return [cell, ' '.repeat(size - widthOf([cell]))];
    });
    const prose = row[last] ?? '';
    if (!cramped) return paragraph(prose, width, lead);
    if (textOf(prose) === '' || (headings && position === 0)) return [lead];
    return [lead, ...paragraph(prose, width, ' '.repeat(HANGING_INDENT))];
  });
}

/** Joins the sections that have content, with an empty line between them. */
export function sections(...parts: readonly (readonly Line[])[]): Line[] {
  return parts.filter((part) => part.length > 0).flatMap((part, index) => (index === 0 ? part : ['', ...part]));
}
