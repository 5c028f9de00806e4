import { Annotation } from '@brupop/models/names';
import type { Explanation } from '@brupop/models/reasons';
import type { BudgetView, Fleet, PodView } from '../../fleet/fleet.ts';
import { isDisrupting } from '../attempt/attempt.ts';
import type { Context } from '../context.ts';
import { failuresOf, type Member } from '../member.ts';
import { blockingBudget, budgetsOf, summarize } from '../pods.ts';
import { compareVersions } from '../versions.ts';
import { listSome, qualifiedName } from '../wording.ts';
import type { Standing } from './standing.ts';

/** A budget's status trails its pods by a moment. */
const BUDGET_LAG_MS = 3_000;

export interface BlockedPod {
  pod: PodView;
  budget: BudgetView;
}

/** UIDs of the workloads that our own drains have just disturbed. Their budgets are spent, but only for now. */
export function disturbedWorkloads(context: Context, members: readonly Member[]): Set<string> {
  const owners = new Set<string>();
  for (const { attempt } of members) {
    if (!attempt?.baseline || attempt.baseline.blocked.length > 0) continue;
    const justEnded = attempt.times.ended !== undefined && !context.elapsed(attempt.times.ended, BUDGET_LAG_MS);
    if (!isDisrupting(attempt) && !justEnded) continue;
    for (const { owner } of attempt.baseline.workloads) owners.add(owner);
  }
  return owners;
}

export function blockedPods(context: Context, member: Member, disturbed: ReadonlySet<string>): BlockedPod[] {
  const blocked: BlockedPod[] = [];
  for (const pod of summarize(member.pods).movable) {
    const budget = blockingBudget(context.fleet, pod);
    if (budget && !(pod.owner && disturbed.has(pod.owner.uid))) blocked.push({ pod, budget });
  }
  return blocked;
}

export function describeBlock(fleet: Fleet, { pod, budget }: BlockedPod): string {
  const all = budgetsOf(fleet, pod).map(qualifiedName);
  return all.length > 1
    ? `Pod ${qualifiedName(pod)} cannot be evicted, because several PodDisruptionBudgets select it: ${listSome(all.sort())}.`
    : `PodDisruptionBudget ${qualifiedName(budget)} allows no disruption of pod ${qualifiedName(pod)}.`;
}

/** The versions that some workload's pod is running on. */
export function versionsUnderLoad(members: readonly Member[]): Set<string | undefined> {
  const versions = new Set<string | undefined>();
  for (const { node, pods } of members) {
    if (!versions.has(node.version) && summarize(pods).movable.length > 0) versions.add(node.version);
  }
  return versions;
}

export interface Ranked {
  standing: Standing;
  goesLast: Explanation | undefined;
  urgency: number;
  failures: number;
  priority: number;
  version: string;
  domain: string;
  /** Its pods would be the first to run on a version that so far has only empty nodes, and so put it to the test. */
  tests: boolean;
  operator: number;
}

export function domainOf({ node, rules }: Pick<Member, 'node' | 'rules'>): string {
  return rules.topologyKey === undefined ? '' : (node.labels[rules.topologyKey] ?? '');
}

export function rank(
  context: Context,
  standing: Standing,
  disturbed: ReadonlySet<string>,
  underLoad: ReadonlySet<string | undefined>,
): Ranked {
  const { member, target } = standing;
  const { node } = member;
  const [blocked] = blockedPods(context, member, disturbed);
  const { operator, movable } = summarize(member.pods);
  const untested =
    !underLoad.has(target.version) && context.ledger.releases[target.version ?? '']?.last_slot !== undefined;
  return {
    standing,
    goesLast: blocked && { reason: 'GoesLast', message: describeBlock(context.fleet, blocked) },
    // A node that already holds a slot needs no other, and frees it by going on.
    urgency: member.slot ? 2 : Number(target.purpose !== 'Update' || (member.current ?? '') in context.ledger.halts),
    failures: failuresOf(member),
    priority: Number(node.annotations[Annotation.priority] ?? node.labels[Annotation.priority]) || 0,
    version: member.current ?? '',
    domain: domainOf(member),
    tests: untested && movable.length > 0,
    operator: operator.some((pod) => pod.name === context.fleet.operator.leader) ? 2 : Math.min(operator.length, 1),
  };
}

function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** Negative if `a` has the better claim to go first; zero if either may. */
export function compareRank(a: Ranked, b: Ranked): number {
  return (
    b.urgency - a.urgency ||
    Number(a.goesLast !== undefined) - Number(b.goesLast !== undefined) ||
    a.failures - b.failures ||
    b.priority - a.priority ||
    compareVersions(a.version, b.version) ||
    compareText(a.domain, b.domain) ||
    Number(b.tests) - Number(a.tests) ||
    a.operator - b.operator
  );
}

export function compareOrder(a: Ranked, b: Ranked): number {
  const [left, right] = [a.standing.member.node.name, b.standing.member.node.name];
  return compareRank(a, b) || left.length - right.length || compareText(left, right);
}
