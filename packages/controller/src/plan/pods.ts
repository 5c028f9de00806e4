import { Component } from '@brupop/models/names';
import { matchesSelector } from '@brupop/models/selector';
import type { BudgetView, Fleet, PodView, Resources } from '../fleet/fleet.ts';
import { memoize } from './memo.ts';

export function isDaemon(pod: PodView): boolean {
  return pod.owner?.kind === 'DaemonSet';
}

/** Our controller and apiserver pods, which leave a node last and under rules of their own. */
export function isOperator(pod: PodView): boolean {
  return pod.component !== undefined && pod.component !== Component.agent;
}

export function isServing(pod: PodView): boolean {
  return pod.ready && !pod.terminating;
}

export interface PodSummary {
  agent: PodView | undefined;
  /** The users' pods that a drain has to remove. */
  movable: PodView[];
  operator: PodView[];
  protectedPods: PodView[];
  bare: PodView[];
  requested: Resources;
  requestedByMovable: Resources;
}

export const summarize = memoize((pods: readonly PodView[]): PodSummary => {
  const agents = pods.filter((pod) => pod.component === Component.agent);
  const movable = pods.filter((pod) => !isDaemon(pod) && !pod.mirror && pod.component === undefined);
  const staying = pods.filter((pod) => !pod.terminating);
  return {
    agent: agents.find(isServing) ?? agents[0],
    movable,
    operator: pods.filter(isOperator),
    protectedPods: staying.filter((pod) => pod.doNotDisrupt),
    bare: movable.filter((pod) => !pod.owner && !pod.terminating),
    requested: sumOfRequests(pods),
    requestedByMovable: sumOfRequests(movable),
  };
});

function sumOfRequests(pods: readonly PodView[]): Resources {
  return {
    cpuMillis: pods.reduce((sum, pod) => sum + pod.requests.cpuMillis, 0),
    memoryBytes: pods.reduce((sum, pod) => sum + pod.requests.memoryBytes, 0),
  };
}

export function covers(budget: BudgetView, pod: PodView): boolean {
  return budget.selector !== undefined && matchesSelector(budget.selector, pod.labels);
}

export function budgetOf(fleet: Fleet, pod: PodView): BudgetView | undefined {
  return fleet.budgetsByNamespace.get(pod.namespace).find((budget) => covers(budget, pod));
}

/** Whether the API server would refuse to evict the pod now, as far as the budget's status tells. */
export function refuses(budget: BudgetView, pod: PodView): boolean {
  if (pod.terminating || pod.phase === 'Pending' || budget.disruptionsAllowed > 0) return false;
  return pod.ready || !budget.evictsUnready;
}

const exhausted = memoize((budgets: readonly BudgetView[]) => budgets.filter((b) => b.disruptionsAllowed <= 0));

/** The budget that allows no disruption of the pod, if there is one. */
export function blockingBudget(fleet: Fleet, pod: PodView): BudgetView | undefined {
  return exhausted(fleet.budgetsByNamespace.get(pod.namespace)).find((b) => covers(b, pod) && refuses(b, pod));
}
