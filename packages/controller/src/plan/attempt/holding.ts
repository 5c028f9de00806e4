import type { Attempt } from '@brupop/models/attempt';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import { causeOf } from '../queue/backoff.ts';
import type { Standing } from '../queue/standing.ts';
import { claimOf, type Progress, stamped } from './attempt.ts';
import { rebootMayLand } from './ending.ts';
import { healthOf } from './health.ts';
import { returnedOn } from './rebooting.ts';

/** An attempt that has ended, but keeps its slot until the node is back and healthy. */
export function advanceHolding(context: Context, standing: Standing, attempt: Attempt): Progress {
  const { member } = standing;
  const cause = causeOf(attempt);
  const explanation = { ...cause, message: `${cause.message} The node keeps its slot.` };
  if (attempt.hold === 'Reboot') {
    if (returnedOn(member, attempt) !== undefined) {
      return { attempt: stamped(context, { ...attempt, hold: 'Health' }, 'returned'), permit: 'withdraw', explanation };
    }
    const unsettled =
      !member.node.ready || member.node.bootId !== attempt.boot_id || rebootMayLand(context, member, attempt);
    return unsettled ? { attempt, explanation } : released(attempt);
  }
  const health = healthOf(context, standing, attempt);
  if (!health.ailment) return released(health.attempt);
  return { attempt: health.attempt, explanation, actions: health.ailment.actions };
}

export function released(attempt: Attempt): Progress {
  return { attempt: { ...attempt, hold: undefined }, permit: 'withdraw' };
}

/** What `brupop retry` does: forget the failures, and give up waiting for a node that we took down. */
export function retried(context: Context, member: Member, attempt: Attempt): Progress {
  const forgiven = { ...attempt, failures: 0, boot_failures: undefined };
  const takenDown = attempt.phase === 'Monitoring' || (attempt.phase === 'Rebooting' && !member.node.ready);
  if (takenDown) {
    const ended = {
      phase: 'Ended',
      outcome: 'Cancelled',
      cause: 'Interrupted',
      message: 'Released by a retry.',
    } as const;
    return released(stamped(context, { ...forgiven, ...ended }, 'ended'));
  }
  // A reboot that is known to be on its way to a running node is not called off by anybody's say-so.
  const claim = claimOf(member, attempt);
  const imminent =
    claim?.stage === 'RebootRequested' &&
    member.node.ready &&
    member.node.bootId === attempt.boot_id &&
    !context.elapsed(claim.time, context.timeouts.resendReboot / 2);
  return attempt.hold && !imminent ? released(forgiven) : { attempt: forgiven };
}
