import type { Attempt } from '@brupop/models/attempt';
import { formatDuration } from '@brupop/models/duration';
import { timestamp } from '@brupop/models/primitives';
import type { Explanation } from '@brupop/models/reasons';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import { HOST_BUSY } from '../obstacles.ts';
import type { Standing } from '../queue/standing.ts';
import { claimOf, type Progress, stamped } from './attempt.ts';
import { isOverdue } from './deadline.ts';
import { explainRebooting } from './draining.ts';
import { cancel, fail, rebootMayLand } from './ending.ts';
import { explainChecking } from './monitoring.ts';
import { podsLeaving } from './leaving.ts';
import { explainDraining } from './preparing.ts';
import { agentFailure } from './staging.ts';
import { reasonToStop } from './withdrawal.ts';

/** The version that the node has come back on. The Node's own word counts; a custom OS name leaves only the agent's. */
export function returnedOn({ node, host, current }: Member, attempt: Attempt): string | undefined {
  if (node.bootId === attempt.boot_id || !node.ready) return undefined;
  return node.version ?? (host && current);
}

/** Phase Rebooting: from the permit until the node is back. */
export function advanceRebooting(context: Context, standing: Standing, attempt: Attempt): Progress {
  const { member } = standing;
  const version = returnedOn(member, attempt);
  if (version !== undefined) return judgeReturn(context, member, attempt, version);

  const claim = claimOf(member, attempt);
  const failure = agentFailure(member, attempt);
  if (claim?.stage === 'Released') {
    return fail(
      context,
      member,
      attempt,
      failure ?? { reason: 'ActivateFailed', message: 'The agent gave the permit back.' },
    );
  }
  if (claim) return awaitReturn(context, member, attempt);
  if (!member.shadow?.spec.permit) {
    if (!member.node.ready || rebootMayLand(context, member, attempt)) return awaitReturn(context, member, attempt);
    return cancel(context, member, attempt, {
      reason: 'Interrupted',
      message: 'The shadow was deleted during the attempt.',
    });
  }
  return failure ? fail(context, member, attempt, failure) : awaitClaim(context, standing, attempt);
}

/** An unclaimed permit can be withdrawn, because the write that does so fails if the agent has claimed it meanwhile. */
function awaitClaim(context: Context, standing: Standing, attempt: Attempt): Progress {
  const { member } = standing;
  const stop = reasonToStop(context, standing, attempt);
  if (stop) return cancel(context, member, attempt, stop);
  if (podsLeaving(context, member.pods, attempt).pods.some((pod) => !pod.component)) {
    const times = { ...attempt.times, drained: undefined, permitted: undefined };
    return {
      attempt: { ...attempt, phase: 'Draining', times },
      permit: 'withdraw',
      explanation: explainDraining(attempt),
    };
  }
  const { claim: timeout } = context.timeouts;
  if (!isOverdue(context, attempt.times.permitted ?? attempt.times.started, timeout)) {
    return { attempt, explanation: explainRebooting(attempt) };
  }
  if (member.host?.busy) return cancel(context, member, attempt, HOST_BUSY);
  const detail = member.host?.check_error ? ` ${member.host.check_error}` : '';
  const message = `The agent did not claim its permit within ${formatDuration(timeout)}.${detail}`;
  return fail(context, member, attempt, { reason: 'AgentSilent', message });
}

export function awaitReturn(context: Context, member: Member, attempt: Attempt): Progress {
  const claim = claimOf(member, attempt);
  // After an outage, the agent may have got through only just now.
  const justClaimed = claim && !context.elapsed(claim.time, Math.min(context.timeouts.settle, context.timeouts.reboot));
  const overdue = justClaimed ? undefined : overdueReturn(context, member, attempt);
  if (!overdue) return { attempt, explanation: explainRebooting(attempt) };
  return fail(context, member, attempt, overdue, {
    hold: 'Reboot',
    blames_release: !member.node.ready && wasArmed(member, attempt),
  });
}

/** A node that goes down late has the whole time to come back. */
export function overdueReturn(context: Context, { node }: Member, attempt: Attempt): Explanation | undefined {
  const { reboot } = context.timeouts;
  const permitted = Date.parse(attempt.times.permitted ?? attempt.times.started);
  if (!isOverdue(context, timestamp(node.ready ? permitted : Math.max(permitted, node.readySince)), reboot))
    return undefined;
  const what = node.ready ? 'rebooted into' : 'come back from its reboot into';
  return {
    reason: 'RebootOverdue',
    message: `The node has not ${what} ${attempt.version} within ${formatDuration(reboot)}.`,
  };
}

export function explainFallback(attempt: Attempt, version: string): Explanation {
  return { reason: 'WrongVersion', message: `The node came back on ${version} instead of ${attempt.version}.` };
}

/** Whether the reboot was ours, into the new image. One that struck before the activation says nothing of the release. */
export function wasArmed(member: Member, attempt: Attempt): boolean {
  return (
    claimOf(member, attempt)?.stage === 'RebootRequested' ||
    (member.slot?.attempt === attempt.id && member.slot.rebooting === true) ||
    // The claim may have gone with the shadow. A needless halt does less harm than a bad release that spreads.
    (attempt.inherited === 'LostShadow' && member.node.marks?.cordon !== undefined)
  );
}

export function judgeReturn(context: Context, member: Member, before: Attempt, version: string): Progress {
  const attempt = stamped(context, before, 'returned');
  if (version === attempt.version) {
    return { attempt: { ...attempt, phase: 'Monitoring' }, permit: 'withdraw', explanation: explainChecking(attempt) };
  }
  if (wasArmed(member, attempt)) {
    return fail(context, member, attempt, explainFallback(attempt, version), { hold: 'Health', blames_release: true });
  }
  const why: Explanation = {
    reason: 'Interrupted',
    message: 'The node rebooted by itself before the image was activated.',
  };
  return claimOf(member, attempt) ? fail(context, member, attempt, why) : cancel(context, member, attempt, why);
}
