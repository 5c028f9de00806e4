import { Component } from '@brupop/models/names';
import { type Labels, matchesSelector } from '@brupop/models/selector';
import { type BudgetView, type Fleet, type PodView, type Resources, STABLE_RUN_MS } from '../fleet/fleet.ts';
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

export const RESTARTS_OF_A_LOOP = 3;

/** Also in the moments between two crashes, when a pod with no readiness probe is Ready. */
export function keepsCrashing(pod: PodView, now: number): boolean {
  return pod.crashing || (pod.restarts >= RESTARTS_OF_A_LOOP && now - (pod.crashedAt ?? 0) < STABLE_RUN_MS);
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

// Pods of one workload share their labels object, so each workload is matched once.
const selecting = memoize((budgets: readonly BudgetView[]) =>
  memoize((labels: Labels) => budgets.filter(({ selector }) => selector && matchesSelector(selector, labels))),
);

export function budgetsOf(fleet: Fleet, pod: PodView): readonly BudgetView[] {
  const budgets = fleet.budgetsByNamespace.get(pod.namespace);
  return budgets.length === 0 ? budgets : selecting(budgets)(pod.labels);
}

export function budgetOf(fleet: Fleet, pod: PodView): BudgetView | undefined {
  return budgetsOf(fleet, pod)[0];
}

/** Whether the API server would refuse to evict the pod now, as far as the budget's status tells. */
export function refuses(budget: BudgetView, pod: PodView): boolean {
  if (pod.terminating || pod.phase === 'Pending' || budget.disruptionsAllowed > 0) return false;
  return pod.ready || !budget.evictsUnready;
}

/** The budget that allows no disruption of the pod, if there is one. */
export function blockingBudget(fleet: Fleet, pod: PodView): BudgetView | undefined {
  const covering = budgetsOf(fleet, pod);
  // The API server evicts no pod that has two budgets, whatever they allow.
  return covering.length > 1 && !pod.terminating ? covering[0] : covering.find((budget) => refuses(budget, pod));
}
