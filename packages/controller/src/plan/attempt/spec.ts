import type { Attempt, Phase } from '@brupop/models/attempt';
import { RECORD_FORMAT, type AttemptRecord } from '@brupop/models/record';
import { timestamp } from '@brupop/models/primitives';
import type { Shadow, ShadowSpec, State } from '@brupop/models/shadow';
import type { Fleet } from '../../fleet/fleet.ts';
import type { Context } from '../context.ts';
import { ownerOf, type ShadowedMember } from '../member.ts';
import type { Progress } from './attempt.ts';

export const STATE_OF_PHASE: Record<Phase, State> = {
  Staging: 'StagedAndPerformedUpdate',
  Staged: 'StagedAndPerformedUpdate',
  Preparing: 'RebootedIntoUpdate',
  Draining: 'RebootedIntoUpdate',
  Rebooting: 'RebootedIntoUpdate',
  Monitoring: 'MonitoringUpdate',
  Ended: 'Idle',
};

export function specFor(context: Context, member: ShadowedMember, { attempt, permit }: Progress): ShadowSpec {
  const before = member.shadow.spec;
  // Upstream's agent acts on `state` alone, and would drain and reboot unasked.
  const mayOrder = member.shadow.status?.host !== undefined || attempt.phase === 'Ended';
  const state = mayOrder ? STATE_OF_PHASE[attempt.phase] : before.state;
  const arrived =
    attempt.times.returned !== undefined &&
    member.current === attempt.version &&
    attempt.from_version !== attempt.version;
  // Nothing leads back to the version that a rollback has left.
  const previous = attempt.purpose === 'Rollback' ? undefined : attempt.from_version;
  return {
    state,
    version: attempt.phase === 'Ended' && attempt.outcome !== 'Succeeded' ? undefined : attempt.version,
    state_transition_timestamp: state === before.state ? before.state_transition_timestamp : context.timestamp,
    previous_version: arrived ? previous : before.previous_version,
    attempt: isSettled(attempt) ? { ...attempt, baseline: undefined } : attempt,
    permit: permit === 'withdraw' ? undefined : (permit ?? before.permit),
  };
}

/** The baseline is the bulk of a shadow, and is of no use once the attempt is over and in the history. */
function isSettled({ recorded, hold, times }: Attempt): boolean {
  return recorded === true && !hold && times.ended !== undefined;
}

export function recordOf(node: { name: string; providerId?: string }, attempt: Attempt): AttemptRecord {
  const { id, from_version, version, policy, purpose, outcome = 'Cancelled', cause, message, times } = attempt;
  const host = { node: node.name, provider_id: node.providerId };
  return {
    format: RECORD_FORMAT,
    id,
    ...host,
    from_version,
    to_version: version,
    policy,
    purpose,
    outcome,
    cause,
    message,
    times,
  };
}

/** For a shadow that was deleted before its attempt was recorded. An attempt that holds a slot is seen to by the ledger. */
export function abandonedRecord(
  fleet: Fleet | undefined,
  name: string,
  shadow: Shadow,
  now: number,
): AttemptRecord | undefined {
  const { attempt } = shadow.spec;
  const uid = ownerOf(shadow) ?? '';
  if (!fleet || !attempt || attempt.recorded) return undefined;
  const node = fleet.nodes.get(name) ?? fleet.departed.get(uid) ?? { name };
  if (attempt.outcome) return recordOf(node, attempt);
  if (uid in fleet.ledger.data.slots) return undefined;
  const times = { ...attempt.times, ended: timestamp(now) };
  return recordOf(node, { ...attempt, times, cause: 'Interrupted', message: 'The shadow or its Node was deleted.' });
}
