import type { Attempt } from '@brupop/models/attempt';
import type { Explanation } from '@brupop/models/reasons';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import { causeOf } from '../queue/backoff.ts';
import type { Standing } from '../queue/standing.ts';
import { claimOf, type Progress, stamped } from './attempt.ts';
import { isOverdue } from './deadline.ts';
import { blamed, isUnjudged, rebootMayLand } from './ending.ts';
import { healthOf } from './health.ts';
import { explainFallback, overdueReturn, returnedOn, wasArmed } from './rebooting.ts';

function keeping({ reason, message }: Explanation): Explanation {
  return { reason, message: `${message} The node keeps its slot.` };
}

/** An attempt that has ended, but keeps its slot until the node is back and healthy. */
export function advanceHolding(context: Context, standing: Standing, attempt: Attempt): Progress {
  const { member } = standing;
  const explanation = keeping(causeOf(attempt));
  if (attempt.hold === 'Reboot') {
    const progress = holdForReboot(context, member, attempt);
    return progress.attempt.hold ? { ...progress, explanation } : progress;
  }

  const { attempt: checked, ailment } = healthOf(context, standing, attempt);
  if (!ailment) return released(checked);
  // A failed hook never mends by itself, so it must not hide behind the earlier cause.
  if (ailment.explanation.reason === 'HookFailed')
    return { attempt: checked, explanation: keeping(ailment.explanation) };
  const returned = attempt.times.returned ?? attempt.times.started;
  const late = isUnjudged(attempt) && ailment.blames && isOverdue(context, returned, member.rules.health.timeoutMs);
  const unhealthy: Explanation = { reason: 'Unhealthy', message: ailment.explanation.message };
  return { attempt: late ? blamed(member, checked, unhealthy) : checked, explanation, actions: ailment.actions };
}

/** A reboot that lands after its deadline still says something about the release. */
function holdForReboot(context: Context, member: Member, attempt: Attempt): Progress {
  const judged = isUnjudged(attempt) && wasArmed(member, attempt);
  const version = returnedOn(member, attempt);
  if (version !== undefined) {
    const back = stamped(context, { ...attempt, hold: 'Health' }, 'returned');
    const fellBack = judged && version !== attempt.version;
    return { attempt: fellBack ? blamed(member, back, explainFallback(attempt, version)) : back, permit: 'withdraw' };
  }
  const { ready, bootId } = member.node;
  if (ready && bootId === attempt.boot_id && !rebootMayLand(context, member, attempt)) return released(attempt);
  const overdue = judged && !ready ? overdueReturn(context, member, attempt) : undefined;
  return { attempt: overdue ? blamed(member, attempt, overdue) : attempt };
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
