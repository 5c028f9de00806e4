import type { Attempt, Baseline } from '@brupop/models/attempt';
import { Label } from '@brupop/models/names';
import type { PodView } from '../../fleet/fleet.ts';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import { isDaemon, isServing, keepsCrashing, summarize } from '../pods.ts';
import { blockedPods } from '../queue/order.ts';
import { wholeSeconds } from '../wording.ts';
import { type Progress, stamped, withHookDone } from './attempt.ts';
import { fail } from './ending.ts';
import { hookState } from './hook.ts';

export function owesBeforeDrain({ rules }: Member, attempt: Attempt): boolean {
  return rules.hooks.beforeDrain !== undefined && !attempt.hooks_done?.includes('beforeDrain');
}

/** The first step with a slot. With no hook and no load-balancer wait, it goes straight to the drain. */
export function beginDisruption(
  context: Context,
  member: Member,
  staged: Attempt,
  disturbed: ReadonlySet<string>,
): Progress {
  const begun = {
    ...staged,
    phase: 'Preparing',
    hold: undefined,
    after_reboot: member.rules.hooks.afterReboot,
  } as const;
  return advancePreparing(context, member, stamped(context, begun, 'staged', 'slot'), disturbed);
}

export function advancePreparing(
  context: Context,
  member: Member,
  attempt: Attempt,
  disturbed: ReadonlySet<string>,
): Progress {
  const { hooks, drain } = member.rules;
  if (hooks.beforeDrain && owesBeforeDrain(member, attempt)) {
    const hook = hookState(
      context,
      member,
      attempt,
      'beforeDrain',
      hooks.beforeDrain,
      attempt.times.slot ?? attempt.times.started,
    );
    if (hook.state === 'done')
      return advancePreparing(context, member, withHookDone(attempt, 'beforeDrain'), disturbed);
    const { explanation, actions } = hook;
    return hook.state === 'failed' ? fail(context, member, attempt, explanation) : { attempt, explanation, actions };
  }

  if (drain.loadBalancerWaitMs > 0) {
    // The wait counts from when the label is seen, so that no crash can shorten it.
    const excluded = Label.excludeFromLoadBalancers in member.node.labels;
    const next = excluded && !attempt.times.excluded ? stamped(context, attempt, 'excluded') : attempt;
    const until = Date.parse(next.times.excluded ?? context.timestamp) + drain.loadBalancerWaitMs;
    if (!context.reached(until)) {
      const message = `Excluded from load balancers${excluded ? `; the drain begins at ${wholeSeconds(until)}` : ''}.`;
      return { attempt: next, explanation: { reason: 'LeavingLoadBalancers', message } };
    }
  }
  return beginDrain(context, member, attempt, disturbed);
}

export function beginDrain(
  context: Context,
  member: Member,
  attempt: Attempt,
  disturbed: ReadonlySet<string>,
): Progress {
  const baseline = baselineOf(context, member, attempt, disturbed);
  return {
    attempt: stamped(context, { ...attempt, phase: 'Draining', baseline }, 'cordoned'),
    explanation: explainDraining(attempt),
  };
}

export function explainDraining(attempt: Attempt): Progress['explanation'] {
  return { reason: 'Draining', message: `Draining for ${attempt.version}.` };
}

/** A new pod of a workload that was crashing already is Ready only until its first crash, so it does not count. */
function steadyPods(context: Context, { version }: Attempt, owner: string, pods: readonly PodView[]): number {
  const { now, ledger, timeouts } = context;
  const broken =
    ledger.releases[version]?.excused.includes(owner) === true || pods.some((pod) => keepsCrashing(pod, now));
  const since = broken ? now - timeouts.crashLoop : Infinity;
  return pods.filter((pod) => isServing(pod) && !keepsCrashing(pod, now) && pod.readySince <= since).length;
}

function baselineOf(context: Context, member: Member, attempt: Attempt, disturbed: ReadonlySet<string>): Baseline {
  const { movable } = summarize(member.pods);
  const workloads = new Map<string, Baseline['workloads'][number]>();
  for (const { owner, namespace } of movable) {
    // A Job's pods end by design, so their number says nothing about health.
    if (!owner || owner.kind === 'Job' || workloads.has(owner.uid)) continue;
    const pods = context.fleet.podsByOwner.get(owner.uid).filter((pod) => !pod.terminating);
    const ready = steadyPods(context, attempt, owner.uid, pods);
    const name = `${owner.kind} ${namespace}/${owner.name}`;
    workloads.set(owner.uid, { owner: owner.uid, name, ready, unready: pods.length - ready });
  }
  return {
    workloads: [...workloads.values()],
    daemons: member.pods.flatMap((pod) =>
      pod.owner && isDaemon(pod) && isServing(pod) && !keepsCrashing(pod, context.now) && !pod.component
        ? { owner: pod.owner.uid, container: pod.container }
        : [],
    ),
    blocked: blockedPods(context, member, disturbed).map(({ pod }) => pod.uid),
    tolerating: movable.filter((pod) => pod.toleratesCordon).map((pod) => pod.uid),
  };
}
