import type { Attempt } from '@brupop/models/attempt';
import { formatDuration } from '@brupop/models/duration';
import type { Explanation } from '@brupop/models/reasons';
import { matchesSelector } from '@brupop/models/selector';
import type { PodView } from '../../fleet/fleet.ts';
import type { Context } from '../context.ts';
import { closedGate } from '../gates.ts';
import type { Member } from '../member.ts';
import { blockingBudget, summarize } from '../pods.ts';
import { describeBlock } from '../queue/order.ts';
import type { Standing } from '../queue/standing.ts';
import { listSome, qualifiedName, wholeSeconds } from '../wording.ts';
import { isStaged, type Progress, stamped } from './attempt.ts';
import { isOverdue } from './deadline.ts';
import { fail } from './ending.ts';
import { answerFor, dueEvictions, keepsComingBack, refusalAmong } from './evictions.ts';
import { podsLeaving } from './leaving.ts';
import { explainDraining } from './preparing.ts';
import { agentFailure, explainStaging } from './staging.ts';

/** A drain that shows no progress for this long starts to name the pods that it waits for. */
const NAME_PODS_AFTER_MS = 5_000;

/** Phase Draining, on a node that is seen to carry our cordon. */
export function advanceDraining(context: Context, standing: Standing, attempt: Attempt): Progress {
  const { member } = standing;
  if (!attempt.times.waited && (attempt.inherited ?? member.rules.drain.waitFor)) {
    return (
      awaitStaging(context, standing, attempt) ??
      awaitPods(context, member, attempt) ?? {
        attempt: stamped(context, attempt, 'waited'),
        explanation: explainDraining(attempt),
      }
    );
  }
  const since = attempt.times.waited ?? attempt.times.cordoned ?? attempt.times.started;
  const leaving = podsLeaving(context, member.pods, attempt);
  const [first] = leaving.pods;
  if (!first) return finishDrain(context, standing, attempt, since);

  // Until the pods that were blocked from the start have been let go, no other pod is touched.
  const blocked = leaving.pods.filter(
    (pod) =>
      attempt.baseline?.blocked.includes(pod.uid) &&
      !pod.terminating &&
      answerFor(context, attempt, pod)?.result !== 'accepted',
  );
  const { timeoutMs } = member.rules.drain;
  const limit = blocked.length > 0 ? Math.min(timeoutMs, context.timeouts.blockedDrain) : timeoutMs;
  const next = blocked.length > 0 ? blocked : leaving.next;
  const refusal = refusalAmong(context, attempt, next);
  if (context.elapsed(since, limit))
    return giveUp(context, member, attempt, refusal?.pod ?? next[0] ?? first, blocked, limit);

  const returning = next.find((pod) => keepsComingBack(context, attempt, pod));
  if (returning?.owner) {
    const message = `Pods of ${returning.owner.kind} ${returning.namespace}/${returning.owner.name} keep coming back to the node.`;
    return fail(context, member, attempt, { reason: 'DrainFailed', message });
  }

  const evictions = dueEvictions(context, attempt, next);
  const slow = context.elapsed(since, NAME_PODS_AFTER_MS);
  const waiting: Explanation = {
    reason: 'Draining',
    message: `Waiting for ${listSome(leaving.pods.map(qualifiedName))} to leave.`,
  };
  return {
    attempt,
    explanation: refusal?.explanation ?? (slow ? waiting : explainDraining(attempt)),
    actions: evictions.length > 0 ? [{ kind: 'evict', attempt: attempt.id, evictions }] : [],
  };
}

/** Only an attempt taken over from upstream gets here without an image that our agent has confirmed. */
function awaitStaging(context: Context, { member, agent }: Standing, attempt: Attempt): Progress | undefined {
  if (isStaged(member, attempt)) return undefined;
  const failure = agentFailure(member, attempt);
  if (failure) return fail(context, member, attempt, failure);
  const explanation = agent ?? explainStaging(member, attempt);
  if (!isOverdue(context, attempt.times.started, context.timeouts.stage)) return { attempt, explanation };
  return fail(context, member, attempt, {
    reason: 'AgentSilent',
    message: `${attempt.version} was never staged. ${explanation.message}`,
  });
}

function awaitPods(context: Context, { rules, pods }: Member, attempt: Attempt): Progress | undefined {
  const { waitFor } = rules.drain;
  if (!waitFor) return undefined;
  const running = summarize(pods).movable.filter((pod) => matchesSelector(waitFor.selector, pod.labels));
  const until = Date.parse(attempt.times.cordoned ?? attempt.times.started) + waitFor.timeoutMs;
  if (running.length === 0 || context.reached(until)) return undefined;
  const message = `Waiting until ${wholeSeconds(until)} for ${listSome(running.map(qualifiedName))} to finish.`;
  return { attempt, explanation: { reason: 'WaitingForPods', message } };
}

function giveUp(
  context: Context,
  member: Member,
  attempt: Attempt,
  pod: PodView,
  blocked: readonly PodView[],
  limit: number,
): Progress {
  const budget = blockingBudget(context.fleet, pod);
  const refusal = refusalAmong(context, attempt, [pod]);
  const cause =
    refusal?.explanation.message ??
    (budget ? describeBlock(context.fleet, { pod, budget }) : `Pod ${qualifiedName(pod)} has not left.`);
  const message = `The drain was given up after ${formatDuration(limit)}. ${cause}`;
  // Only a drain that evicted nothing may start again as soon as the budget allows: any other would go round and round.
  const untouched = blocked.length > 0 && blocked.length === attempt.baseline?.blocked.length;
  const reason = budget ? 'DrainBlocked' : 'DrainFailed';
  return fail(
    context,
    member,
    attempt,
    { reason, message },
    { obstacle: pod.uid, obstacle_budget: (budget && untouched) || undefined },
  );
}

function finishDrain(context: Context, standing: Standing, draining: Attempt, since: string): Progress {
  const { member } = standing;
  const attempt = draining.times.drained ? draining : stamped(context, draining, 'drained');
  const drained = attempt.times.drained ?? context.timestamp;

  const volumes = attachedVolumes(context, member);
  if (volumes.length > 0 && !context.elapsed(drained, context.timeouts.volumeDetach)) {
    return {
      attempt,
      explanation: { reason: 'WaitingForVolumes', message: `Waiting for ${listSome(volumes)} to detach.` },
    };
  }
  const gates = attempt.purpose === 'Rollback' ? [] : member.rules.health.prometheus;
  const explanation = standing.agent ?? closedGate(context, gates, Date.parse(drained))?.explanation;
  if (explanation) {
    const overdue = standing.agent
      ? isOverdue(context, drained, context.timeouts.claim)
      : context.elapsed(since, member.rules.drain.timeoutMs);
    return overdue ? fail(context, member, attempt, explanation) : { attempt, explanation };
  }

  return {
    attempt: stamped(context, { ...attempt, phase: 'Rebooting' }, 'permitted'),
    permit: {
      attempt: attempt.id,
      node_uid: member.node.uid,
      boot_id: attempt.boot_id,
      resend_after_ms: context.timeouts.resendReboot,
    },
    explanation: explainRebooting(attempt),
  };
}

export function explainRebooting(attempt: Attempt): Explanation {
  return { reason: 'Rebooting', message: `Rebooting into ${attempt.version}.` };
}

/** The pods that stay keep their volumes, so only attachments beyond their claims are waited for. */
function attachedVolumes({ fleet }: Context, { node, pods }: Member): string[] {
  const volumes = fleet.attachmentsByNode.get(node.name).flatMap(({ volume }) => volume ?? []);
  return volumes.length > pods.reduce((sum, pod) => sum + pod.claims, 0) ? volumes.sort() : [];
}
