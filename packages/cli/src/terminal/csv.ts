import { printable } from './line.ts';

/** A spreadsheet runs a cell that starts like this as a formula, quoted or not. */
const FORMULA = /^\s*[=+\-@＝＋－＠]/;

function cell(value: string | number | undefined): string {
  if (typeof value === 'number') return String(value);
  const text = printable(value ?? '');
  // Where the separator is a semicolon, a spreadsheet starts a new cell after each one, even inside quotes.
  const inert = text
    .split(';')
    .map((part) => (FORMULA.test(part) ? `'${part}` : part))
    .join(';');
  return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

export function formatCsv(rows: readonly (readonly (string | number | undefined)[])[]): string {
  return rows.map((row) => `${row.map(cell).join(',')}\n`).join('');
}
