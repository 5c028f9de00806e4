import { errorText } from '@brupop/runtime/errors';
import fc from 'fast-check';
import { narrate, play, type Tally } from './history.ts';
import { type Scenario, scenario } from './scenario.ts';

const STORY_LINES = 150;

export interface Outcome extends Tally {
  /** Those that kept every promise. */
  histories: number;
  /** The broken promise, the seed, the smallest scenario that breaks one, and the end of its story. */
  failure?: string;
}

/** Plays `count` random histories, and stops at the first that fails. The same seed gives the same histories. */
export function runHistories({ count, seed }: { count: number; seed: number }): Outcome {
  const outcome: Outcome = { histories: 0, events: 0, writes: 0, reboots: 0, halts: 0 };
  let broken = false;
  const property = fc.property(scenario, (drawn) => {
    const shrinking = broken;
    broken = true;
    const tally = play(drawn);
    broken = shrinking;
    if (shrinking) return;
    for (const key of ['events', 'writes', 'reboots', 'halts'] as const) outcome[key] += tally[key];
  });
  const { failed, numRuns, counterexample, errorInstance } = fc.check<[Scenario]>(property, {
    numRuns: count,
    seed,
    plugins: [fc.unbiased()],
  });
  if (!failed || !counterexample) return { ...outcome, histories: numRuns };

  const [smallest] = counterexample;
  const failure = [
    errorText(errorInstance),
    `seed ${seed}, history ${numRuns}, shrunk to ${JSON.stringify(smallest)}`,
    ...narrate(smallest).slice(-STORY_LINES),
  ].join('\n');
  return { ...outcome, histories: numRuns - 1, failure };
}
