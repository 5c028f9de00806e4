import { errorText } from '@brupop/runtime/errors';
import type { Arena } from './arena.ts';
import type { PlannedFault } from './faults.ts';

export interface Outcome {
  injected: PlannedFault[];
  /** Their point never came. */
  missed: PlannedFault[];
  rollouts: number;
  /** What went wrong in a rollout, with its faults. */
  failures: string[];
}

export interface RunOptions {
  perRollout: number;
  /** One fault can keep a rollout from the point of another, which then waits for the next, this many times. */
  tries: number;
  onRollout?: (outcome: Outcome) => void;
}

/** Runs rollouts with several faults in each, until every fault has struck or a rollout does not converge. */
export async function injectFaults(arena: Arena, plan: PlannedFault[], options: RunOptions): Promise<Outcome> {
  const outcome: Outcome = { injected: [], missed: [], rollouts: 0, failures: [] };
  const queue = plan.map((fault) => ({ fault, tries: 0 }));
  let stuck = false as boolean;
  while (queue.length > 0 && !stuck) {
    const batch = queue.splice(0, options.perRollout).map((entry) => ({ ...entry, armed: entry.fault.arm(arena) }));
    const pinned = batch.some(({ fault }) => fault.pinned);
    const problems = await arena
      .rollOut(pinned, () => Promise.all(batch.map(({ armed }) => armed.end())))
      .catch((error: unknown) => {
        stuck = true;
        return [errorText(error)];
      });

    const sprung = batch.filter(({ armed }) => armed.hasSprung()).map(({ fault }) => fault);
    for (const { fault, tries } of batch.filter(({ armed }) => !armed.hasSprung())) {
      if (tries + 1 < options.tries) queue.unshift({ fault, tries: tries + 1 });
      else outcome.missed.push(fault);
    }
    outcome.injected.push(...sprung);
    outcome.rollouts++;
    const story = [`Rollout ${outcome.rollouts}:`, ...problems, '--- faults', ...sprung.map(({ name }) => name)];
    if (problems.length > 0) outcome.failures.push(story.join('\n'));
    options.onRollout?.(outcome);
  }
  return outcome;
}
