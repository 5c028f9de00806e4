import { formatDuration } from '@brupop/models/duration';
import { Cluster } from '../support/cluster-driver.ts';
import { Arena } from './arena.ts';
import { everyCrash, planFaults, recordPoints } from './plan.ts';
import { injectFaults, type Outcome } from './run.ts';

const NODES = 3;

function summary({ injected }: Outcome): string[] {
  const counts = new Map<string, number>();
  for (const { family } of injected) counts.set(family, (counts.get(family) ?? 0) + 1);
  return [...counts].sort().map(([family, count]) => `${String(count).padStart(6)}  ${family}`);
}

/** Injects `count` faults in a sandbox of its own. Returns what went wrong, if anything did. */
export async function runCampaign(
  count: number,
  seed: number,
  say: (line: string) => void,
): Promise<string | undefined> {
  const started = Date.now();
  const cluster = new Cluster();
  const arena = new Arena(cluster);
  try {
    await cluster.start(arena.options(NODES));
    await arena.prepare();
    const recording = await recordPoints(arena, [false, true], 2);
    say(`Healthy rollouts pass ${recording.size} crash points, which make ${everyCrash(recording).length} faults:`);
    for (const point of recording.keys()) say(`  ${point}`);

    const outcome = await injectFaults(arena, planFaults(recording, count, seed), {
      perRollout: 20,
      tries: 8,
      onRollout({ rollouts, injected, failures }) {
        const elapsed = formatDuration(Math.round((Date.now() - started) / 1000) * 1000);
        say(
          `Rollout ${rollouts}: ${injected.length} of ${count} faults and ${failures.length} failures after ${elapsed}`,
        );
      },
    });
    for (const line of summary(outcome)) say(line);
    const missed = outcome.missed.map(({ name }) => `Never reached: ${name}`);
    const failure = [...outcome.failures, ...missed].join('\n');
    return failure
      ? `${failure}\n\nThe same faults: npm run chaos -- --histories 0 --faults ${count} --seed ${seed}`
      : undefined;
  } finally {
    arena.proxy.close();
    await cluster.stop();
  }
}
