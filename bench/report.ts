export interface Row {
  measure: string;
  /** Who or what was measured, such as `upstream` or `5,000 nodes`. */
  subject: string;
  value: number;
  unit: string;
  target?: string;
  met?: boolean;
}

function cells({ measure, subject, value, unit, target, met }: Row): string[] {
  const rounded = Number(Math.abs(value) >= 100 ? value.toFixed(0) : value.toPrecision(3));
  return [measure, subject, `${rounded} ${unit}`.trim(), target ? `${target}: ${met ? 'met' : 'MISSED'}` : ''];
}

/** A Markdown table that also reads well in a terminal. */
export function table(rows: readonly Row[]): string {
  const lines = [['Measure', 'Of', 'Result', 'Target'], ...rows.map(cells)];
  const widths = (lines[0] ?? []).map((_, column) => Math.max(...lines.map((line) => line[column]?.length ?? 0)));
  lines.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  return lines
    .map((line) => `| ${line.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}
