// Measures the bundled agent: tsx bench/agent-footprint.ts [NODE [FLAG...]]. Linux only, as it reads /proc.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { newShadow } from '../test/unit/agent/shadows.ts';
import { Wire } from '../test/unit/agent/wire.ts';

const STARTS = 9;
const IDLE_MS = 30_000;
const CHECKS = 10_000;

const [node = process.execPath, ...flags] = process.argv.slice(2);
const wire = await new Wire().open();
wire.host.durations.command = 0;
let checks = 0;
wire.host.prependListener('record', () => checks++);

async function withAgent(interval: string, measure: (agent: ChildProcess) => Promise<void> | void): Promise<void> {
  wire.shadow = newShadow('shadow');
  const env = { ...wire.env, UPDATE_CHECK_INTERVAL: interval, UV_USE_IO_URING: '0' };
  const agent = spawn(node, [...flags, 'dist/agent.cjs'], { env, stdio: 'ignore' });
  const exited = once(agent, 'exit');
  await Promise.race([wire.until(() => wire.shadow.status), exited.then(() => Promise.reject(new Error('it exited')))]);
  await measure(agent);
  agent.kill();
  await exited;
}

function anonymousMiB({ pid = 0 }: ChildProcess): string {
  const kiB = Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
  return `${(kiB / 1024).toFixed(1)} MiB`;
}

function cpuMs({ pid = 0 }: ChildProcess): number {
  const threads = readdirSync(`/proc/${pid}/task`);
  return threads.reduce(
    (sum, id) => sum + parseInt(readFileSync(`/proc/${pid}/task/${id}/schedstat`, 'utf8')) / 1e6,
    0,
  );
}

function median(values: number[]): string {
  return (values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN).toFixed(0);
}

const [walls, cpus]: [number[], number[]] = [[], []];
for (let run = 0; run < STARTS; run++) {
  const started = performance.now();
  await withAgent('2m', (agent) => {
    walls.push(performance.now() - started);
    cpus.push(cpuMs(agent));
  });
}
console.log(`start to first report: ${median(walls)} ms, ${median(cpus)} ms of CPU (median of ${STARTS})`);

await withAgent('2m', async (agent) => {
  await wire.until(() => wire.shadow.status?.host?.offered);
  const before = cpuMs(agent);
  await sleep(IDLE_MS);
  console.log(`idle: ${anonymousMiB(agent)}, ${(((cpuMs(agent) - before) / IDLE_MS) * 1000).toFixed(2)}m CPU`);
});

await withAgent('10ms', async (agent) => {
  checks = 0;
  const before = cpuMs(agent);
  for (let goal = CHECKS / 10; goal <= CHECKS; goal += CHECKS / 10) {
    await wire.until(() => checks >= goal);
    console.log(`after ${goal} checks: ${anonymousMiB(agent)}`);
  }
  console.log(`one check: ${((cpuMs(agent) - before) / CHECKS).toFixed(2)} ms of CPU`);
});
await wire.close();
