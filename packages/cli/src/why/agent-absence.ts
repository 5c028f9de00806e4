import type { NodeView, Taint } from '@brupop/controller/fleet/fleet';
import type { Json, Stored } from '@brupop/kube/wire';
import { matchesSelector } from '@brupop/models/selector';
import type { V1DaemonSet, V1Pod, V1PodSpec, V1Toleration } from '@kubernetes/client-node';

export interface AgentEvidence {
  namespace: string;
  daemonSet: Stored<V1DaemonSet> | undefined;
  /** The agent pod on this node, or meant for it. */
  pod: Stored<V1Pod> | undefined;
  /** The message of the DaemonSet's latest FailedCreate Event. */
  refusal: string | undefined;
}

export interface Finding {
  cause: string;
  advice: string;
}

/** The DaemonSet controller tolerates these for every pod. */
const NODE_CONDITION_TAINT = /^node\.kubernetes\.io\/(unschedulable|(disk|memory|pid)-pressure)$/;

function tolerates({ key, operator, value = '', effect }: Json<V1Toleration>, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === 'Exists' || value === (taint.value ?? '');
}

function untoleratedTaint(node: NodeView, { tolerations = [] }: Json<V1PodSpec>): Taint | undefined {
  return node.taints.find(
    (taint) =>
      taint.effect !== 'PreferNoSchedule' &&
      !NODE_CONDITION_TAINT.test(taint.key) &&
      !tolerations.some((toleration) => tolerates(toleration, taint)),
  );
}

function selects({ nodeSelector, affinity }: Json<V1PodSpec>, { labels }: NodeView): boolean {
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [{}];
  return matchesSelector({ matchLabels: nodeSelector }, labels) && terms.some((term) => matchesSelector(term, labels));
}

function podTrouble({ metadata: { name, namespace = '' }, status }: Stored<V1Pod>): Finding | undefined {
  const describe = `Run \`kubectl -n ${namespace} describe pod ${name}\`.`;
  const unscheduled = status?.conditions?.find((each) => each.type === 'PodScheduled' && each.status === 'False');
  if (unscheduled) return { cause: `Pod ${name} cannot be scheduled: ${unscheduled.message ?? ''}`, advice: describe };
  const waiting = status?.containerStatuses?.find(({ state }) => state?.waiting)?.state?.waiting;
  const logs = `Run \`kubectl -n ${namespace} logs ${name}\`.`;
  if (!waiting) return { cause: `Pod ${name} is ${status?.phase ?? 'new'}.`, advice: logs };
  const cause = [`Pod ${name} is in ${waiting.reason ?? 'a wait'}`, waiting.message].filter(Boolean).join(': ');
  return { cause, advice: waiting.reason === 'CrashLoopBackOff' ? logs : describe };
}

/** Why no agent answers for a labelled node, as far as Kubernetes can tell. */
export function explainAgent(
  node: NodeView,
  { namespace, daemonSet, pod, refusal }: AgentEvidence,
): Finding | undefined {
  if (pod) return podTrouble(pod);
  const spec = daemonSet?.spec?.template.spec;
  if (!spec)
    return { cause: `The namespace ${namespace} has no agent DaemonSet.`, advice: 'Install the operator again.' };

  const taint = untoleratedTaint(node, spec);
  if (taint) {
    return {
      cause: `The agent does not tolerate the taint ${taint.key}${taint.value ? `=${taint.value}` : ''}:${taint.effect}.`,
      advice: 'Remove the taint, or add a toleration to the chart value `placement.agent.tolerations`.',
    };
  }
  if (!selects(spec, node)) {
    return {
      cause: "The agent's node selector or affinity leaves this node out.",
      advice: `Compare the node's labels with \`kubectl -n ${namespace} get ds ${daemonSet.metadata.name} -o yaml\`.`,
    };
  }
  if (refusal === undefined) return undefined;
  return {
    cause: `The cluster refuses to create agent pods: ${refusal}`,
    advice: `Exempt the namespace ${namespace} from that rule: the agent has to mount the host's API socket.`,
  };
}
