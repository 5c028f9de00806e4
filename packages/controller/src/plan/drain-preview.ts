import type { BudgetView, Fleet, PodView } from '../fleet/fleet.ts';
import { podsLeaving } from './attempt/leaving.ts';
import { Context } from './context.ts';
import { blockingBudget } from './pods.ts';

export interface PodToMove {
  pod: PodView;
  /** The budget that allows no disruption of it right now. */
  blockedBy?: BudgetView;
}

/** The pods that a drain of the node would evict if it began now. */
export function previewDrain(fleet: Fleet, node: string, now: number): PodToMove[] {
  const { pods } = podsLeaving(new Context(fleet, now), fleet.podsByNode.get(node));
  return pods.map((pod) => ({ pod, blockedBy: blockingBudget(fleet, pod) }));
}
