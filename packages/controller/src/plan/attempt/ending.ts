import type { Attempt } from '@brupop/models/attempt';
import type { Explanation } from '@brupop/models/reasons';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import { departure } from '../obstacles.ts';
import { summarize } from '../pods.ts';
import { claimOf, type Progress, stamped } from './attempt.ts';

/** Whether a reboot of the attempt's boot may have been sent, or may yet be. Then the cordon and the slot stay. */
export function rebootMayLand(context: Context, member: Member, attempt: Attempt): boolean {
  const { node, host, pods } = member;
  if (node.bootId !== attempt.boot_id) return false;
  const hasAgent = summarize(pods).agent !== undefined;
  const claim = claimOf(member, attempt);
  if (claim) {
    if (claim.stage === 'Released') return false;
    // Without the label no agent will come back to prove anything, so only time can.
    return member.labelled || hasAgent || !node.ready || !context.elapsed(claim.time, context.timeouts.reboot);
  }
  // Upstream reboots only a node that it has cordoned. A lost claim of ours may outlast our cordon.
  if (!attempt.inherited || (attempt.inherited === 'Upstream' && !node.marks?.cordon)) return false;
  if (hasAgent && host?.claiming) return true;
  // A Node that looks Ready proves nothing while its agent is silent, since our view of it may be old.
  if (attempt.inherited === 'LostShadow' && (host ? !host.armed : member.labelled)) return !host;
  return !node.ready || !context.elapsed(attempt.times.started, context.timeouts.resendReboot);
}

function end(context: Context, member: Member, attempt: Attempt, why: Explanation, result: Partial<Attempt>): Progress {
  const hold = rebootMayLand(context, member, attempt) ? 'Reboot' : (result.hold ?? attempt.hold);
  const ended = { ...attempt, ...result, hold, phase: 'Ended', cause: why.reason, message: why.message } as const;
  const permit = hold === 'Reboot' && claimOf(member, attempt) ? undefined : 'withdraw';
  return { attempt: stamped(context, ended, 'ended'), permit, explanation: why };
}

/** Nothing went wrong, so the node may start again as soon as nothing holds it back. */
export function cancel(
  context: Context,
  member: Member,
  attempt: Attempt,
  why: Explanation,
  hold?: 'Health',
): Progress {
  return end(context, member, attempt, why, { outcome: 'Cancelled', hold });
}

export type FailureDetails = Pick<Attempt, 'hold' | 'obstacle' | 'obstacle_budget' | 'blames_release'>;

export function fail(
  context: Context,
  member: Member,
  attempt: Attempt,
  why: Explanation,
  details: FailureDetails = {},
): Progress {
  const { blames_release, ...rest } = details;
  const failed = { ...attempt, failures: attempt.failures + 1 };
  return end(context, member, blames_release ? blamed(member, failed, why) : failed, why, {
    ...rest,
    outcome: 'Failed',
  });
}

/** Counts the failure against the release. A node that somebody is removing proves nothing about it. */
export function blamed({ node, slot }: Member, attempt: Attempt, { reason, message }: Explanation): Attempt {
  if (departure(node) !== undefined || slot?.departing) return attempt;
  return { ...attempt, cause: reason, message, blames_release: true, boot_failures: (attempt.boot_failures ?? 0) + 1 };
}

/** The attempt ended before its reboot did, so what it says of the release is still open. */
export function isUnjudged({ hold, cause, blames_release }: Attempt): boolean {
  return !blames_release && (hold === 'Reboot' || (hold === 'Health' && cause === 'RebootOverdue'));
}

export function succeed(context: Context, attempt: Attempt): Progress {
  const ended = { ...attempt, phase: 'Ended', outcome: 'Succeeded', failures: 0, boot_failures: undefined } as const;
  return { attempt: stamped(context, ended, 'healthy', 'ended') };
}
