import type { Rules } from '../../policy/rules.ts';
import type { Context } from '../context.ts';
import { nextOpening } from '../queue/opening.ts';

const MAX_OPENINGS = 100;

/** How long `nodes` updates take at this budget, slow start included, when each holds its slot for `slotMs`. */
export function rolloutDuration(nodes: number, budget: number, successes: number, slotMs: number): number {
  let rounds = 0;
  for (let done = 0; done < nodes; rounds++) done += Math.min(budget, 1 + successes + done);
  return rounds * slotMs;
}

export interface Remainder {
  /** Those under way included. */
  nodes: number;
  budget: number;
  /** Counting from the last slot taken, and not from now, keeps the estimate from changing with the clock. */
  lastSlot: number;
  /** An expedite or a rollback does not wait for windows. */
  keepsToWindows: boolean;
}

export function estimateFinish(context: Context, rules: Rules, remainder: Remainder): number | undefined {
  const { nodes, budget, lastSlot, keepsToWindows } = remainder;
  const slotMs = context.ledger.slot_ms[rules.name];
  if (slotMs === undefined) return undefined;
  const updated = context.ledger.rollouts[rules.name]?.updated ?? 0;
  const { canary, schedule } = rules;
  const anyTime = !keepsToWindows || schedule.kind === 'trigger';
  const finishOf = (start: number, count: number, successes: number): number | undefined => {
    // The last update only has to start inside a window, and one that has its slot has started.
    const untilLastStart = rolloutDuration(count, budget, successes, slotMs) - slotMs;
    const started = start === lastSlot && untilLastStart <= 0;
    const lastStart =
      anyTime || started ? start + untilLastStart : afterOpenTime(context, rules, start, untilLastStart);
    return lastStart === undefined ? undefined : lastStart + slotMs;
  };
  const canaries = (canary?.nodes ?? 0) - updated;
  if (!canary || canaries <= 0 || canaries >= nodes) return finishOf(lastSlot, nodes, updated);
  // The soak goes on while the windows are shut.
  const tried = finishOf(lastSlot, canaries, updated);
  return tried === undefined ? undefined : finishOf(tried + canary.soakMs, nodes - canaries, canary.nodes);
}

/** When the policy's windows will have been open for `ms` since `start`. */
function afterOpenTime(context: Context, rules: Rules, start: number, ms: number): number | undefined {
  let [time, left] = [start, ms];
  for (let opening = 0; opening < MAX_OPENINGS; opening++) {
    const { open, opensAt, closesAt = Infinity } = nextOpening(context, rules, Math.max(time, context.now));
    if (!open && opensAt === undefined) break;
    time = opensAt ?? time;
    if (time + left < closesAt) return time + left;
    left -= closesAt - time;
    time = closesAt;
  }
  return undefined;
}
