import type { Attempt } from '@brupop/models/attempt';
import { REASONS } from '@brupop/models/reasons';
import type { ControllerStatus, Shadow } from '@brupop/models/shadow';
import type { Context } from '../context.ts';
import type { Verdict } from '../types.ts';
import { conditionsFrom } from './conditions.ts';

const MAX_MESSAGE_LENGTH = 600;

/** The status to write, or nothing if the stored one says the same. */
export function changedStatus(
  context: Context,
  shadow: Shadow,
  verdict: Verdict,
  attempt: Attempt | undefined,
  failures: number,
): ControllerStatus | undefined {
  const before = shadow.status ?? {};
  const [{ reason, message: fullMessage }] = verdict.reasons;
  const message = fullMessage.slice(0, MAX_MESSAGE_LENGTH);
  const lastFailure = attempt?.outcome === 'Failed' ? attempt.times.ended : before.state_transition_failure_timestamp;
  const failedAt = failures > 0 ? (lastFailure ?? undefined) : undefined;
  const same =
    before.reason === reason &&
    before.message === message &&
    before.current_state === verdict.state &&
    before.policy === verdict.policy &&
    before.crash_count === failures &&
    (before.state_transition_failure_timestamp ?? undefined) === failedAt;
  if (same) return undefined;

  const kind = REASONS[reason].class;
  const conditions = [
    { type: 'UpToDate', holds: kind === 'done', reason, message },
    { type: 'Progressing', holds: kind === 'working', reason, message },
  ];
  return {
    current_state: verdict.state,
    crash_count: failures,
    state_transition_failure_timestamp: failedAt,
    policy: verdict.policy,
    reason,
    message,
    conditions: conditionsFrom(conditions, before.conditions, context.timestamp),
  };
}
