import type { Attempt } from '@brupop/models/attempt';
import type { Fleet, PodView } from '../../fleet/fleet.ts';
import type { Context } from '../context.ts';
import { budgetOf, isServing, summarize } from '../pods.ts';

/** How long the last replica of the operator on a node waits for another to become ready elsewhere. */
const REPLACEMENT_WAIT_MS = 60_000;

/** What is left to do before a node counts as drained. */
export interface Leaving {
  /** Every pod that has to be gone. */
  pods: PodView[];
  /** Those that may be evicted now: ordinary pods first, then critical ones, then the operator's. */
  next: PodView[];
}

export function podsLeaving(context: Context, pods: readonly PodView[], attempt?: Attempt): Leaving {
  const summary = summarize(pods);
  const users = summary.movable.filter((pod) => !hasComeBack(context.fleet, pod, attempt));
  const fates = summary.operator.map((pod) => ({ pod, fate: operatorFate(context, pod) }));
  const ordinary = users.filter((pod) => !pod.critical);
  const operator = fates.filter(({ fate }) => fate === 'evict').map(({ pod }) => pod);
  return {
    pods: [...users, ...fates.filter(({ fate }) => fate !== 'stay').map(({ pod }) => pod)],
    next: [ordinary, users, operator].find((tier) => tier.length > 0) ?? [],
  };
}

/**
 * The replacement of an evicted pod that tolerates the cordon may land on the same node, for ever. It has asked to
 * run on cordoned nodes, so it stays like a DaemonSet's pod, unless a budget protects it.
 */
function hasComeBack(fleet: Fleet, pod: PodView, attempt: Attempt | undefined): boolean {
  const baseline = attempt?.baseline;
  if (!baseline || !pod.toleratesCordon || pod.terminating || baseline.tolerating.includes(pod.uid)) return false;
  return baseline.workloads.some(({ owner }) => owner === pod.owner?.uid) && !budgetOf(fleet, pod);
}

function isOpenNode({ nodes }: Fleet, name: string): boolean {
  const node = nodes.get(name);
  return node !== undefined && node.ready && !node.unschedulable;
}

/** The last ready replica is never evicted: it reboots with the node, and comes back with it. */
function operatorFate(context: Context, pod: PodView): 'evict' | 'wait' | 'stay' {
  if (pod.terminating) return 'wait';
  const { fleet } = context;
  const replicas = fleet.podsByComponent.get(pod.component ?? '').filter((other) => !other.terminating);
  if (replicas.some((other) => other.ready && other.node !== pod.node && fleet.nodes.get(other.node)?.ready))
    return 'evict';
  if (!hasOtherOpenNode(fleet, pod.node)) return 'stay';

  const here = replicas.filter((other) => other.node === pod.node && isServing(other));
  const keeper =
    here.find(({ name }) => name === fleet.operator.leader) ?? here.sort((a, b) => (a.name < b.name ? -1 : 1))[0];
  if (keeper && keeper.uid !== pod.uid) return 'evict';
  const coming = replicas.some(
    (other) =>
      other.node !== pod.node && !other.unschedulable && !context.reached(other.createdAt + REPLACEMENT_WAIT_MS),
  );
  return coming ? 'wait' : 'stay';
}

function hasOtherOpenNode(fleet: Fleet, name: string): boolean {
  for (const other of fleet.nodes.keys()) {
    if (other !== name && isOpenNode(fleet, other)) return true;
  }
  return false;
}

/** Whether the leader should let a standby on another node take over before its own node is drained. */
export function hasStandbyElsewhere(fleet: Fleet, leader: PodView): boolean {
  return fleet.podsByComponent
    .get(leader.component ?? '')
    .some((pod) => isServing(pod) && pod.node !== leader.node && isOpenNode(fleet, pod.node));
}
