import { median, type Row } from './report.ts';

export type Measurement = Omit<Row, 'subject'>;

export function measured(measure: string, value: number, unit: string, atMost?: number): Measurement {
  if (atMost === undefined) return { measure, value, unit };
  return { measure, value, unit, target: `at most ${atMost} ${unit}`.trim(), met: value <= atMost };
}

export async function timeMs(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function medianOf(runs: number, measure: () => Promise<number>): Promise<number> {
  const values: number[] = [];
  for (let run = 0; run < runs; run++) values.push(await measure());
  return median(values);
}
