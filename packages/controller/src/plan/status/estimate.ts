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
  const soakMs = canary && updated < canary.nodes && updated + nodes > canary.nodes ? canary.soakMs : 0;
  // The last update only has to start inside a window.
  let untilLastStart = rolloutDuration(nodes, budget, updated, slotMs) + soakMs - slotMs;
  let time = lastSlot;
  if (!keepsToWindows || schedule.kind === 'trigger' || untilLastStart <= 0) return time + untilLastStart + slotMs;

  for (let opening = 0; opening < MAX_OPENINGS; opening++) {
    const { open, opensAt, closesAt = Infinity } = nextOpening(context, rules, Math.max(time, context.now));
    if (!open && opensAt === undefined) break;
    time = opensAt ?? time;
    if (time + untilLastStart < closesAt) return time + untilLastStart + slotMs;
    untilLastStart -= closesAt - time;
    time = closesAt;
  }
  return undefined;
}
