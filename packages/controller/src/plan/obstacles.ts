import { Annotation } from '@brupop/models/names';
import { AGENT_PROTOCOL } from '@brupop/models/protocol';
import type { Explanation } from '@brupop/models/reasons';
import { matchesSelector } from '@brupop/models/selector';
import type { NodeView } from '../fleet/fleet.ts';
import type { Context } from './context.ts';
import { isCordonedByOther } from './marks.ts';
import type { Member } from './member.ts';
import { summarize } from './pods.ts';
import { qualifiedName } from './wording.ts';

// Why a node is passed over. Each of these also ends an attempt whose permit is not yet claimed.

export const HOST_BUSY: Explanation = { reason: 'HostBusy', message: "Another client holds the host's update lock." };

const REMOVAL_TAINTS = new Set([
  'karpenter.sh/disrupted',
  'karpenter.sh/disruption',
  'ToBeDeletedByClusterAutoscaler',
  'aws-node-termination-handler/spot-itn',
  'aws-node-termination-handler/asg-lifecycle-termination',
  'aws-node-termination-handler/rebalance-recommendation',
  'aws-node-termination-handler/scheduled-maintenance',
]);

/** What announces that the node is being removed, if anything. */
export function departure(node: NodeView): string | undefined {
  const taint = node.taints.find(
    ({ key, value }) => REMOVAL_TAINTS.has(key) || (key === 'eks.amazonaws.com/nodegroup' && value === 'unschedulable'),
  );
  if (taint) return `it has the taint ${taint.key}`;
  return node.deleting ? 'the Node is being deleted' : undefined;
}

export function agentObstacle({ pods, shadow, host }: Member): Explanation | undefined {
  const { agent } = summarize(pods);
  if (!agent) return { reason: 'AgentMissing', message: 'No agent pod runs on this node.' };
  const protocol = shadow?.status?.host?.protocol;
  if (shadow?.status?.current_version !== undefined && protocol !== AGENT_PROTOCOL) {
    const speaks = protocol === undefined ? "upstream's protocol" : `protocol ${protocol}`;
    return { reason: 'AgentIncompatible', message: `The last agent to report here speaks ${speaks}.` };
  }
  if (!agent.ready) return { reason: 'AgentSilent', message: `Agent pod ${agent.name} is not ready.` };
  if (!host)
    return { reason: 'AgentSilent', message: `Agent pod ${agent.name} has not reported since the node booted.` };
  return undefined;
}

export function nodeObstacles(member: Member): Explanation[] {
  const { node } = member;
  const found: Explanation[] = [];
  if (!member.labelled) found.push({ reason: 'NotLabelled', message: 'The node no longer has the updater label.' });
  const leaving = departure(node);
  if (leaving) found.push({ reason: 'Departing', message: `The node is being removed: ${leaving}.` });
  if (!node.ready) found.push({ reason: 'NodeNotReady', message: 'The node is not Ready.' });
  if (isCordonedByOther(node))
    found.push({ reason: 'CordonedByOther', message: 'Somebody else has cordoned the node.' });
  const optOut = node.annotations[Annotation.doNotDisrupt];
  if (optOut !== undefined && optOut.trim().toLowerCase() !== 'false') {
    found.push({ reason: 'DoNotDisrupt', message: `The node is annotated ${Annotation.doNotDisrupt}.` });
  }
  return found;
}

export function podObstacles(context: Context, { pods, rules }: Member): Explanation[] {
  const { protectedPods, bare, movable } = summarize(pods);
  const { barePods, postponeFor, waitFor } = rules.drain;
  const found: Explanation[] = [];

  const guarded = protectedPods.find((pod) => !context.reached(pod.doNotDisrupt?.until ?? Infinity));
  if (guarded?.doNotDisrupt) {
    const message = `Pod ${qualifiedName(guarded)} is annotated ${guarded.doNotDisrupt.annotation}.`;
    found.push({ reason: 'DoNotDisrupt', message });
  }
  // Selecting a bare pod in `waitFor` says what to do with it.
  const orphan =
    barePods === 'Postpone' && bare.find((pod) => !waitFor || !matchesSelector(waitFor.selector, pod.labels));
  if (orphan) found.push({ reason: 'BarePod', message: `No controller would recreate pod ${qualifiedName(orphan)}.` });
  const awaited = postponeFor && movable.find((pod) => matchesSelector(postponeFor, pod.labels));
  if (awaited) found.push({ reason: 'Postponed', message: `drain.postponeFor selects pod ${qualifiedName(awaited)}.` });
  return found;
}

/** What stops all of a policy's nodes. */
export function policyStops(context: Context, { rules }: Pick<Member, 'rules'>): Explanation[] {
  const found: Explanation[] = [];
  const { crdsOutdated } = context.fleet.operator;
  if (crdsOutdated) found.push({ reason: 'CrdsOutdated', message: crdsOutdated });
  if (rules.error) found.push({ reason: 'InvalidPolicy', message: `Policy ${rules.name}: ${rules.error}` });
  if (context.garbled) found.push({ reason: 'Paused', message: context.garbled });
  if (context.paused) found.push({ reason: 'Paused', message: `Updates are paused: ${context.paused}` });
  if (rules.paused) found.push({ reason: 'Paused', message: `Policy ${rules.name} is paused: ${rules.paused}` });
  return found;
}
