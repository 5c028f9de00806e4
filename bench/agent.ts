import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { sleep } from '@brupop/runtime/clock';
import { installationRoot } from '@brupop/sandbox/system/installation';
import { nodeBinary } from '@brupop/sandbox/tools/tools';
import { newShadow } from '../test/unit/agent/shadows.ts';
import { Wire } from '../test/unit/agent/wire.ts';
import { measured, type Measurement, medianOf } from './measurement.ts';
import { type Usage, usageOf } from './process-usage.ts';
import type { Row } from './report.ts';

/** The chart's default interval, so that the idle figure has about one check in it. */
const IDLE_MS = 120_000;
const CHECKS = 10_000;
const SAMPLES = 20;
/** The heap breathes by a few hundred KiB between collections. */
const NO_GROWTH_MIB = 0.5;

/** The flags that the install manifest gives Node.js. */
function agentFlags(): string[] {
  const documents = parseAllDocuments(readFileSync(join(installationRoot(), 'deploy', 'brupop.yaml'), 'utf8'));
  const daemonSet = documents.find((document) => document.get('kind') === 'DaemonSet')?.toJS() as {
    spec: { template: { spec: { containers: [{ command: string[] }] } } };
  };
  return daemonSet.spec.template.spec.containers[0].command.slice(1, -1);
}

/** Starts the bundle, and calls `measure` once it has reported. */
async function withAgent<T>(wire: Wire, interval: string, measure: (usage: () => Usage) => Promise<T> | T): Promise<T> {
  wire.shadow = newShadow('shadow');
  const env = { ...wire.env, UPDATE_CHECK_INTERVAL: interval, UV_USE_IO_URING: '0' };
  const args = [...agentFlags(), join(installationRoot(), 'dist', 'agent.cjs')];
  const agent = spawn(await nodeBinary(), args, { env, stdio: 'ignore' });
  const exited = once(agent, 'exit');
  const reported = async (): Promise<T> => {
    await wire.until(() => wire.shadow.status);
    return measure(() => usageOf(agent.pid ?? 0));
  };
  try {
    return await Promise.race([reported(), exited.then(() => Promise.reject(new Error('The agent has exited.')))]);
  } finally {
    agent.kill();
    await exited;
  }
}

async function idle(wire: Wire, usage: () => Usage): Promise<Measurement[]> {
  await wire.until(() => wire.shadow.status?.host?.offered);
  const before = usage();
  await sleep(IDLE_MS);
  const after = usage();
  return [
    measured('Anonymous memory when idle', after.anonymousMiB, 'MiB', 20),
    measured('CPU when idle', ((after.cpuMs - before.cpuMs) / IDLE_MS) * 1000, 'millicores', 1),
  ];
}

async function checking(wire: Wire, usage: () => Usage): Promise<Measurement[]> {
  let checks = 0;
  wire.host.prependListener('record', () => checks++);
  const before = usage();
  const samples: number[] = [];
  for (let sample = 1; sample <= SAMPLES; sample++) {
    await wire.until(() => checks >= (sample * CHECKS) / SAMPLES);
    samples.push(usage().anonymousMiB);
  }
  const [firstHalf, secondHalf] = [samples.slice(0, SAMPLES / 2), samples.slice(SAMPLES / 2)];
  const growth = Math.max(...secondHalf) - Math.max(...firstHalf);
  return [
    measured('Most anonymous memory in 10,000 checks', Math.max(...samples), 'MiB', 20),
    measured('Growth from the first 5,000 checks to the second', growth, 'MiB', NO_GROWTH_MIB),
    measured('CPU for one check', (usage().cpuMs - before.cpuMs) / CHECKS, 'ms'),
  ];
}

/** One agent process, against a simulated host and a stand-in for the apiserver. */
export async function benchAgent(): Promise<Row[]> {
  const wire = await new Wire().open();
  wire.host.durations.command = 0;
  try {
    const startMs = await medianOf(9, () => withAgent(wire, '2m', (usage) => usage().cpuMs));
    return [
      measured('CPU from start to first report', startMs, 'ms'),
      ...(await withAgent(wire, '2m', (usage) => idle(wire, usage))),
      ...(await withAgent(wire, '10ms', (usage) => checking(wire, usage))),
    ].map((measurement) => ({ ...measurement, subject: 'one agent' }));
  } finally {
    await wire.close();
  }
}
