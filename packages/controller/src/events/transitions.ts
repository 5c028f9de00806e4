import type { Attempt } from '@brupop/models/attempt';
import { isReason, type Reason, REASONS } from '@brupop/models/reasons';
import type { Shadow } from '@brupop/models/shadow';

/** Something that happened to one node, worth an Event and a log line. */
export interface Transition {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  /** The attempt that it belongs to, if any. */
  attempt?: string;
}

/**
 * Reasons that are about one node and last long enough to ask about. Those that a whole fleet takes on at once (a
 * queue, a window, a pause, a halt, an agent rollout) are left to the shadows and the policy's status.
 */
const ANNOUNCED_REASONS: Partial<Record<Reason, Transition['type']>> = {
  RunningHook: 'Normal',
  LeavingLoadBalancers: 'Normal',
  WaitingForPods: 'Normal',
  WaitingForVolumes: 'Normal',
  Soaking: 'Normal',
  WaitingForDisruptionBudget: 'Warning',
  GoesLast: 'Warning',
  CordonedByOther: 'Normal',
  DoNotDisrupt: 'Normal',
  Postponed: 'Normal',
  HostVersionLocked: 'Normal',
  BarePod: 'Warning',
  NoRoom: 'Warning',
  RollbackUnreachable: 'Warning',
  HostSettingsChanged: 'Warning',
};

function ending({ outcome, from_version: from, version, cause, message }: Attempt): Transition {
  const why = [cause, message].filter(Boolean).join(': ');
  switch (outcome) {
    case 'Succeeded':
      return { type: 'Normal', reason: 'UpdateSucceeded', message: `Went from Bottlerocket ${from} to ${version}.` };
    case 'Failed':
      return { type: 'Warning', reason: 'UpdateFailed', message: `The update to ${version} failed. ${why}` };
    default:
      return { type: 'Normal', reason: 'UpdateCancelled', message: `The update to ${version} was called off. ${why}` };
  }
}

function phaseEntered(attempt: Attempt): Transition | undefined {
  const { version } = attempt;
  switch (attempt.phase) {
    case 'Staging':
      return { type: 'Normal', reason: 'UpdateStaging', message: `Downloading Bottlerocket ${version}.` };
    case 'Draining':
      return { type: 'Normal', reason: 'UpdateDraining', message: `Cordoning and draining, to install ${version}.` };
    case 'Rebooting':
      return { type: 'Normal', reason: 'UpdateRebooting', message: `Drained, and may reboot into ${version}.` };
    case 'Monitoring':
      return { type: 'Normal', reason: 'UpdateMonitoring', message: `Back on ${version}; checking its health.` };
    case 'Ended':
      return ending(attempt);
    case 'Staged':
    case 'Preparing':
      return undefined;
  }
}

/** Read from the spec, since the status is derived later and may skip a short phase. */
function attemptTransition(before: Shadow, after: Shadow): Transition | undefined {
  const [was, is] = [before.spec.attempt, after.spec.attempt];
  if (!is || (was?.id === is.id && was.phase === is.phase)) return undefined;
  const transition = phaseEntered(is);
  return transition && { ...transition, attempt: is.id };
}

/** The reason that a write gave the node, if it had another before. */
export function newReason(before: Shadow, after: Shadow): Reason | undefined {
  const reason = after.status?.reason;
  return isReason(reason) && reason !== before.status?.reason ? reason : undefined;
}

function reasonTransition(before: Shadow, after: Shadow): Transition | undefined {
  const reason = newReason(before, after);
  const { attempt } = after.spec;
  // The end of an attempt has already told its cause.
  if (!reason || (attempt?.phase === 'Ended' && attempt.cause === reason)) return undefined;
  const type = REASONS[reason].class === 'failed' ? 'Warning' : ANNOUNCED_REASONS[reason];
  return type && { type, reason, message: after.status?.message ?? REASONS[reason].meaning, attempt: attempt?.id };
}

export function nodeTransitions(before: Shadow, after: Shadow): Transition[] {
  return [attemptTransition(before, after), reasonTransition(before, after)].filter((found) => found !== undefined);
}
