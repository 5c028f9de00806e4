import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { Outcome } from '../simulation/run.ts';

const BATCH = 2000;
const WORKER = fileURLToPath(new URL('histories-worker.ts', import.meta.url));

async function runBatch(count: number, seed: number): Promise<Outcome> {
  const args = ['--import', 'tsx', WORKER, String(count), String(seed)];
  const { stdout } = await promisify(execFile)(process.execPath, args, { maxBuffer: Infinity });
  return JSON.parse(stdout) as Outcome;
}

/** Plays `count` histories on all cores, in batches with consecutive seeds. Returns the first failure, if any. */
export async function simulate(count: number, seed: number, say: (line: string) => void): Promise<string | undefined> {
  const total = { histories: 0, reboots: 0, halts: 0 };
  let batches = 0;
  let failure: string | undefined;
  const work = async () => {
    while (batches * BATCH < count && failure === undefined) {
      const [size, batchSeed] = [Math.min(BATCH, count - batches * BATCH), seed + batches++];
      const outcome = await runBatch(size, batchSeed);
      for (const key of ['histories', 'reboots', 'halts'] as const) total[key] += outcome[key];
      say(`${total.histories} of ${count} histories, with ${total.reboots} reboots and ${total.halts} halts`);
      if (outcome.failure === undefined) continue;
      failure ??= `${outcome.failure}\n\nReplay: npm run chaos -- --faults 0 --histories ${size} --seed ${batchSeed}`;
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  return failure;
}
