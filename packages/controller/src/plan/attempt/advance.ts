import type { Attempt } from '@brupop/models/attempt';
import { Annotation } from '@brupop/models/names';
import type { Explanation } from '@brupop/models/reasons';
import type { Context } from '../context.ts';
import { isCordonedByUs } from '../marks.ts';
import type { Member } from '../member.ts';
import type { Standing } from '../queue/standing.ts';
import { claimOf, isStaging, type Progress } from './attempt.ts';
import { isOverdue } from './deadline.ts';
import { advanceDraining, explainRebooting } from './draining.ts';
import { cancel, fail, rebootMayLand } from './ending.ts';
import { healthOf } from './health.ts';
import { advanceMonitoring } from './monitoring.ts';
import { advanceHolding, released, retried } from './holding.ts';
import { advancePreparing, beginDisruption, explainDraining } from './preparing.ts';
import { advanceRebooting, awaitReturn, judgeReturn, returnedOn } from './rebooting.ts';
import { advanceStaging } from './staging.ts';
import { reasonToStop } from './withdrawal.ts';

export function wantsRetry({ shadow }: Member): boolean {
  return shadow?.metadata.annotations?.[Annotation.retry] !== undefined;
}

/** The next step of a stored attempt. `disturbed` is from `disturbedWorkloads`. */
export function advance(
  context: Context,
  standing: Standing,
  attempt: Attempt,
  disturbed: ReadonlySet<string>,
): Progress {
  const { member } = standing;
  if (wantsRetry(member)) return retried(context, member, attempt);
  if (attempt.phase === 'Ended' && !attempt.hold) return { attempt };
  const hasSlot = member.slot?.attempt === attempt.id;

  if (isStaging(attempt)) {
    if (hasSlot) {
      const stop = reasonToStop(context, standing, attempt) ?? shutOut(standing);
      return stop
        ? cancel(context, member, attempt, stop)
        : beginDisruption(context, member, withPurpose(standing, attempt), disturbed);
    }
    const recovered = attempt.hold && !healthOf(context, standing, attempt).ailment;
    return recovered ? released(attempt) : advanceStaging(context, standing, attempt);
  }
  if (attempt.phase === 'Monitoring') return advanceMonitoring(context, standing, attempt);
  if (attempt.hold === 'Health') return advanceHolding(context, standing, attempt);

  // Nothing is decided until the Node shows this attempt's record. That proves that our view of it is recent, and that
  // its resourceVersion has moved past any patch that a deposed leader may still be about to send.
  const fenced = member.node.marks?.attempt === attempt.id;
  if (hasSlot && isRefusedByNode(context, member, attempt, fenced)) {
    const message = "The Node could not be marked or cordoned. The controller's log has the API server's answer.";
    return fail(context, member, attempt, { reason: 'DrainFailed', message });
  }
  if (!fenced || !hasSlot) {
    const stop =
      attempt.inherited || claimOf(member, attempt)
        ? undefined
        : (reasonToStop(context, standing, attempt) ?? shutOut(standing));
    const explanation = attempt.phase === 'Rebooting' ? explainRebooting(attempt) : explainDraining(attempt);
    return { attempt, explanation: stop ?? explanation, fenceOnly: stop !== undefined };
  }
  if (attempt.hold) return advanceHolding(context, standing, attempt);

  const uncordoned = member.node.marks?.cordon !== undefined && !member.node.unschedulable;
  if (uncordoned && !claimOf(member, attempt) && !attempt.inherited) {
    return fail(context, member, attempt, {
      reason: 'Interrupted',
      message: 'Somebody uncordoned the node during its drain.',
    });
  }
  return attempt.phase === 'Rebooting'
    ? advanceRebooting(context, standing, attempt)
    : advanceBeforePermit(context, standing, attempt, disturbed);
}

function advanceBeforePermit(
  context: Context,
  standing: Standing,
  attempt: Attempt,
  disturbed: ReadonlySet<string>,
): Progress {
  const { member } = standing;
  if (attempt.inherited) {
    // Upstream's own reboot may be under way.
    const version = returnedOn(member, attempt);
    if (version !== undefined) return judgeReturn(context, member, attempt, version);
    if (!member.node.ready) return awaitReturn(context, member, attempt);
  }
  const cordoned = isCordonedByUs(member.node);
  const stop = reasonToStop(context, standing, attempt) ?? (cordoned ? undefined : shutOut(standing));
  // While upstream's reboot may land the cordon has to stay anyway, so the attempt waits in case the stop is lifted.
  if (stop && rebootMayLand(context, member, attempt)) return { attempt, explanation: stop };
  if (stop) return cancel(context, member, attempt, stop);
  if (attempt.phase === 'Preparing') return advancePreparing(context, member, attempt, disturbed);
  return cordoned ? advanceDraining(context, standing, attempt) : { attempt, explanation: explainDraining(attempt) };
}

/** An admission policy may refuse our patch for ever, and that must not keep the slot from the other nodes. */
function isRefusedByNode(context: Context, { node }: Member, attempt: Attempt, fenced: boolean): boolean {
  const unmarked =
    attempt.phase === 'Draining' ? !fenced || !node.marks?.cordon : attempt.phase === 'Preparing' && !fenced;
  const since = attempt.times.cordoned ?? attempt.times.slot;
  return unmarked && since !== undefined && isOverdue(context, since, context.timeouts.claim);
}

function shutOut({ calendar, target }: Standing): Explanation | undefined {
  return calendar.holds[target.purpose][0];
}

/** An image that was staged for an ordinary update may get its slot from an expedite. */
function withPurpose({ target }: Standing, attempt: Attempt): Attempt {
  return target.version === attempt.version ? { ...attempt, purpose: target.purpose } : attempt;
}
