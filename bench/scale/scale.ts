import { join } from 'node:path';
import { errorText } from '@brupop/runtime/errors';
import { measured, type Measurement } from '../measurement.ts';
import type { Row } from '../report.ts';
import { measureIdle, measureMemory, timeCommands, timeEndpoints } from './at-rest.ts';
import { Fleet } from './fleet.ts';
import { restartApiservers, restartControllers, WATCHES } from './restarts.ts';
import { addWorkloads, CPU_PER_EMPTY_NODE, measureRollout } from './rollouts.ts';

export interface ScaleOptions {
  sizes: number[];
  progress: (line: string) => void;
  /** Keeps logs and CPU profiles in a folder for each size. Profiling inflates the figures. */
  profileDir?: string;
}

/** Beyond this, ten pods a node are more than the control plane can hold on a small machine. */
const LARGEST_WITH_PODS = 500;

async function measureFleet(fleet: Fleet, record: (measurements: Measurement[]) => void): Promise<void> {
  // The apiservers die in the middle of an update, which must not fail.
  record(await measureRollout(fleet, '1.21.0', 'empty nodes', async () => record(await restartApiservers(fleet))));
  let versions: [string, string] = ['1.20.0', '1.21.0'];
  if (fleet.size <= LARGEST_WITH_PODS) {
    await addWorkloads(fleet);
    record(await measureRollout(fleet, '1.22.0', 'ten pods a node'));
    versions = ['1.21.0', '1.22.0'];
  }
  record(await measureIdle(fleet));
  record(await restartControllers(fleet));
  record(await timeEndpoints(fleet));
  record(await timeCommands(fleet, ...versions));
}

function subjectOf(size: number): string {
  return `${size.toLocaleString('en-US')} nodes`;
}

/** The targets that set the largest fleet against a smaller one. */
function comparisons(rows: Row[], sizes: number[]): Row[] {
  const ascending = sizes.toSorted((a, b) => a - b);
  const [smallest, next, largest] = [ascending[0], ascending.at(-2), ascending.at(-1)];
  if (smallest === undefined || next === undefined || largest === undefined) return [];
  const value = (measure: string, size: number): number =>
    rows.find((row) => row.measure === measure && row.subject === subjectOf(size))?.value ?? NaN;
  const watches = (size: number): number => value(WATCHES.controller, size) + value(WATCHES.apiserver, size);
  const cpuRatio = value(CPU_PER_EMPTY_NODE, largest) / value(CPU_PER_EMPTY_NODE, next);
  return [
    measured(`Controller CPU per node, against ${subjectOf(next)}`, cpuRatio, 'times', 1.5),
    measured(`Watches beyond those at ${subjectOf(smallest)}`, watches(largest) - watches(smallest), '', 0),
  ].map((measurement) => ({ ...measurement, subject: subjectOf(largest) }));
}

/** A size that fails gives the rows that it got to, and one that says so. */
export async function benchScale({ sizes, progress, profileDir }: ScaleOptions): Promise<Row[]> {
  const rows: Row[] = [];
  for (const size of sizes) {
    const subject = subjectOf(size);
    const say = (line: string): void => progress(`${subject}: ${line}`);
    const record = (measurements: Measurement[]): void => {
      for (const { measure, value, unit } of measurements) say(`${measure}: ${Number(value.toPrecision(3))} ${unit}`);
      rows.push(...measurements.map((measurement) => ({ ...measurement, subject })));
    };
    try {
      await Fleet.run(
        { size, progress: say, profileDir: profileDir && join(profileDir, String(size)) },
        async (fleet) => {
          try {
            await measureFleet(fleet, record);
          } finally {
            record(measureMemory(fleet));
          }
        },
      );
    } catch (error) {
      record([measured(`Runs that broke off (${errorText(error)})`, 1, '', 0)]);
    }
  }
  return [...rows, ...comparisons(rows, sizes)];
}
