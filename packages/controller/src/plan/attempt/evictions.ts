import type { Attempt } from '@brupop/models/attempt';
import type { Explanation } from '@brupop/models/reasons';
import type { BudgetView, EvictionAnswer, PodView } from '../../fleet/fleet.ts';
import type { Context } from '../context.ts';
import { blockingBudget, budgetOf, budgetsOf, refuses } from '../pods.ts';
import { describeBlock } from '../queue/order.ts';
import type { Eviction } from '../types.ts';
import { qualifiedName } from '../wording.ts';

/** A controller that pins its pods to the node would otherwise be fought until the drain's deadline. */
const MAX_LATE_EVICTIONS = 5;

export function answerFor({ fleet }: Context, attempt: Attempt, pod: PodView): EvictionAnswer | undefined {
  const answer = fleet.evictions.get(pod.uid);
  return answer?.attempt === attempt.id ? answer : undefined;
}

function isLate(attempt: Attempt, pod: PodView): boolean {
  return pod.createdAt > Date.parse(attempt.times.cordoned ?? '');
}

/** Each pod is asked once at once. A refused one is asked again when its budget has changed to allow it, or has gone. */
export function dueEvictions(context: Context, attempt: Attempt, pods: readonly PodView[]): Eviction[] {
  const due: Eviction[] = [];
  const spent = new Map<BudgetView, number>();
  for (const pod of pods) {
    if (pod.terminating) continue;
    const budget = budgetOf(context.fleet, pod);
    const answer = answerFor(context, attempt, pod);
    if (answer && !context.reached(answer.retryAt)) {
      if (answer.result !== 'budget' || budget?.resourceVersion === answer.budgetVersion) continue;
      if (budget && !spend(spent, budget, pod)) continue;
    }
    due.push({ pod, budget, late: isLate(attempt, pod) });
  }
  return due;
}

/** Takes one of the disruptions that the budget allows, if one is left. */
function spend(spent: Map<BudgetView, number>, budget: BudgetView, pod: PodView): boolean {
  const used = spent.get(budget) ?? 0;
  if (refuses(budget, pod) || used >= Math.max(1, budget.disruptionsAllowed)) return false;
  spent.set(budget, used + 1);
  return true;
}

export function keepsComingBack(context: Context, attempt: Attempt, pod: PodView): boolean {
  if (!pod.owner || pod.terminating || !isLate(attempt, pod)) return false;
  let evicted = 0;
  for (const { attempt: id, owner, late, result } of context.fleet.evictions.values()) {
    if (id === attempt.id && owner === pod.owner.uid && late && result === 'accepted') evicted++;
  }
  return evicted >= MAX_LATE_EVICTIONS;
}

export interface Holdup {
  pod: PodView;
  explanation: Explanation;
}

/** The first of the pods whose eviction was refused. */
export function refusalAmong(context: Context, attempt: Attempt, pods: readonly PodView[]): Holdup | undefined {
  for (const pod of pods) {
    const answer = answerFor(context, attempt, pod);
    if (pod.terminating || !answer || answer.result === 'accepted') continue;
    const budget = answer.result === 'budget' ? budgetOf(context.fleet, pod) : blockingBudget(context.fleet, pod);
    const overlapping = budgetsOf(context.fleet, pod).length > 1;
    const explanation: Explanation =
      budget && (answer.result === 'budget' || overlapping)
        ? { reason: 'WaitingForDisruptionBudget', message: describeBlock(context.fleet, { pod, budget }) }
        : { reason: 'Draining', message: `Evicting pod ${qualifiedName(pod)} failed: ${answer.message}` };
    return { pod, explanation };
  }
  return undefined;
}
