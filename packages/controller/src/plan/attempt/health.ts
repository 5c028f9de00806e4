import type { Attempt, Baseline } from '@brupop/models/attempt';
import type { Explanation } from '@brupop/models/reasons';
import type { PodView } from '../../fleet/fleet.ts';
import type { Context } from '../context.ts';
import { closedGate } from '../gates.ts';
import { isServing } from '../pods.ts';
import type { Standing } from '../queue/standing.ts';
import type { Action } from '../types.ts';
import { counted, qualifiedName } from '../wording.ts';
import { stamped, withHookDone } from './attempt.ts';
import { hookState } from './hook.ts';

export interface Ailment {
  explanation: Explanation;
  /** If it lasts, it counts against the release. */
  blames: boolean;
  actions?: Action[];
}

export interface Health {
  /** With the progress of its hook noted. */
  attempt: Attempt;
  /** Absent if the node is healthy. */
  ailment?: Ailment;
}

function ailing(message: string, blames = true): Ailment {
  return { explanation: { reason: 'CheckingHealth', message }, blames };
}

/** The node and its pods first, then the hook, which may need them, and last the gates. */
export function healthOf(context: Context, standing: Standing, attempt: Attempt): Health {
  const { member } = standing;
  const ailment = nodeAilment(context, standing, attempt) ?? workloadsAilment(context, member.node.name, attempt);
  if (ailment) return { attempt, ailment };

  if (attempt.after_reboot && !attempt.hooks_done?.includes('afterReboot')) {
    const running = attempt.times.hooked ? attempt : stamped(context, attempt, 'hooked');
    const since = running.times.hooked ?? context.timestamp;
    const hook = hookState(context, member, running, 'afterReboot', attempt.after_reboot, since);
    if (hook.state === 'done') return healthOf(context, standing, withHookDone(attempt, 'afterReboot'));
    return { attempt: running, ailment: { explanation: hook.explanation, actions: hook.actions, blames: false } };
  }
  const gates = attempt.purpose === 'Rollback' ? [] : member.rules.health.prometheus;
  const gate = closedGate(context, gates, Date.parse(attempt.times.returned ?? attempt.times.started));
  return { attempt, ailment: gate && { explanation: gate.explanation, blames: gate.firing } };
}

/** A pod with no readiness probe is Ready between two crashes, so one that has just crashed has to stay up a while. */
function isBack(context: Context, pod: PodView, since: number): boolean {
  const suspect = pod.crashedAt !== undefined && pod.crashedAt >= since;
  return isServing(pod) && (!suspect || context.reached(pod.readySince + context.timeouts.crashLoop));
}

function drainStart({ times }: Attempt): number {
  return Date.parse(times.cordoned ?? times.started);
}

function nodeAilment(context: Context, { member, agent }: Standing, attempt: Attempt): Ailment | undefined {
  if (!member.node.ready) return ailing('The node is not Ready.');
  if (agent && member.labelled) return ailing(agent.message);
  const booted = Date.parse(attempt.times.returned ?? attempt.times.started);
  for (const { owner, container } of attempt.baseline?.daemons ?? []) {
    const pod = member.pods.find((candidate) => candidate.owner?.uid === owner);
    // For a while after a boot, a pod still shows the readiness of the container that the reboot ended.
    const stale = container !== '' && pod?.container === container;
    if (pod && (stale || !isBack(context, pod, booted)))
      return ailing(`DaemonSet pod ${qualifiedName(pod)} is not ready again.`);
  }
  return undefined;
}

function workloadsAilment(context: Context, node: string, attempt: Attempt): Ailment | undefined {
  const ailments = (attempt.baseline?.workloads ?? []).flatMap(
    (before) => workloadAilment(context, node, attempt, before) ?? [],
  );
  return ailments.find(({ blames }) => blames) ?? ailments[0];
}

function workloadAilment(
  context: Context,
  node: string,
  attempt: Attempt,
  before: Baseline['workloads'][number],
): Ailment | undefined {
  const { podsByOwner, nodes } = context.fleet;
  const pods = podsByOwner.get(before.owner).filter((pod) => !pod.terminating);
  const returned = Date.parse(attempt.times.returned ?? attempt.times.started);
  // A pod that stayed on the node was ended by the reboot, which is no crash.
  const missing = pods.filter((pod) => !isBack(context, pod, pod.node === node ? returned : drainStart(attempt)));
  const ready = pods.length - missing.length;
  if (ready >= before.ready) return undefined;

  // Fewer pods are no fault if the workload was scaled down, and later ones belong to other nodes' drains.
  const ours = missing.filter((pod) => pod.createdAt <= returned || pod.crashedAt !== undefined || pod.crashing);
  // A node on another, halted version is known to be bad, and needs this slot in order to get better.
  const arrived = (nodes.get(node)?.version ?? attempt.version) === attempt.version;
  const unready = ours.filter((pod) => {
    const version = nodes.get(pod.node)?.version;
    return version === undefined || (arrived && version === attempt.version) || !(version in context.ledger.halts);
  });
  const [example] = unready;
  if (!example || unready.length <= before.unready) return undefined;
  // A pod that does not start on another version either, say because its image is gone, is not the release's doing.
  // Nor is one that finds no node, if this node does run one of its kind: some other node is missing.
  const runsHere = pods.some((pod) => pod.node === node && isServing(pod));
  const blames = unready.every((pod) => (pod.node ? nodes.get(pod.node)?.version === attempt.version : !runsHere));
  return ailing(
    `${before.name} has ${counted(ready, 'ready pod')}, and had ${before.ready}: pod ${example.name} is not ready.`,
    blames,
  );
}
