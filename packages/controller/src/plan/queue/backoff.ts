import type { Attempt } from '@brupop/models/attempt';
import { type Explanation, isReason } from '@brupop/models/reasons';
import type { Context } from '../context.ts';
import { failuresOf, type Member } from '../member.ts';
import { blockingBudget } from '../pods.ts';
import { wholeSeconds } from '../wording.ts';

const MAX_BOOT_FAILURES = 3;

export function causeOf(attempt: Attempt): Explanation {
  return { reason: isReason(attempt.cause) ? attempt.cause : 'BackingOff', message: attempt.message ?? '' };
}

/** The last failure, for as long as it keeps the node from trying `version`. */
export function backoffOf(context: Context, member: Member, version: string): Explanation | undefined {
  const failures = failuresOf(member);
  const { attempt } = member;
  const failedAt = attempt ? attempt.times.ended : member.shadow?.status?.state_transition_failure_timestamp;
  if (failures === 0 || !failedAt) return undefined;
  if (attempt && (attempt.outcome !== 'Failed' || isObstacleGone(context, member, attempt, version))) return undefined;

  const cause: Explanation = attempt
    ? causeOf(attempt)
    : { reason: 'BackingOff', message: 'An update under upstream failed.' };
  if (attempt?.version === version && (attempt.boot_failures ?? 0) >= MAX_BOOT_FAILURES) {
    return { reason: 'Quarantined', message: `${version} failed here ${MAX_BOOT_FAILURES} times. ${cause.message}` };
  }
  const resumed = context.ledger.releases[version]?.resumed;
  if (attempt?.blames_release && resumed && resumed > failedAt) return undefined;

  const { backoff, maxBackoff } = context.timeouts;
  const until = Date.parse(failedAt) + Math.min(backoff * 2 ** failures, maxBackoff);
  if (Number.isNaN(until) || context.reached(until)) return undefined;
  return { reason: cause.reason, message: `${cause.message} Next try after ${wholeSeconds(until)}.` };
}

/** A node that was only waiting for something goes ahead as soon as that is gone. */
function isObstacleGone(context: Context, member: Member, attempt: Attempt, version: string): boolean {
  const pod = member.pods.find(({ uid }) => uid === attempt.obstacle);
  switch (attempt.cause) {
    case 'DrainBlocked':
      return !pod || (attempt.obstacle_budget === true && !blockingBudget(context.fleet, pod));
    case 'DrainFailed':
      return attempt.obstacle !== undefined && !pod;
    case 'TargetNotOffered':
      return (
        attempt.version !== version || (attempt.ignore_waves === true && !!member.host?.offered?.includes(version))
      );
    default:
      return attempt.version !== version;
  }
}
