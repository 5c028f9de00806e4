import type { Attempt } from '@brupop/models/attempt';
import type { Explanation } from '@brupop/models/reasons';
import type { State } from '@brupop/models/shadow';
import type { Progress } from '../attempt/attempt.ts';
import { STATE_OF_PHASE } from '../attempt/spec.ts';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import { rollbackVersion } from '../queue/candidates.ts';
import type { Standing } from '../queue/standing.ts';
import type { Verdict } from '../types.ts';

/** What the queue says of a node that could start: why it goes last, and why it has no slot. */
export type QueueReasons = readonly (Explanation | undefined)[];

export function verdictOf(
  context: Context,
  standing: Standing,
  progress: Progress | undefined,
  queued: QueueReasons,
): Verdict {
  const { member, target } = standing;
  const attempt = progress?.attempt;
  const running = attempt !== undefined && attempt.phase !== 'Ended';
  const slot = context.ledger.slots[member.node.uid];
  const [first = fallback(member, running ? attempt : undefined), ...rest] = reasonsOf(
    context,
    standing,
    progress,
    queued,
  );
  return {
    node: member.node,
    policy: member.rules.name,
    state: stateOf(standing, attempt),
    current: member.current,
    target: running ? attempt.version : target.version,
    purpose: running ? attempt.purpose : target.version === undefined ? undefined : target.purpose,
    reasons: [first, ...rest],
    slotSince: slot && Date.parse(slot.since),
    outdatedSince: target.version === undefined ? undefined : outdatedSince(member),
  };
}

function fallback(member: Member, running: Attempt | undefined): Explanation {
  if (running) return { reason: 'WaitingForSlot', message: `Staged ${running.version}; it goes next.` };
  return { reason: 'UpToDate', message: `Runs ${member.current ?? 'an unknown version'}.` };
}

function stateOf({ backoff, member }: Standing, attempt: Attempt | undefined): State {
  if (attempt && attempt.phase !== 'Ended') return STATE_OF_PHASE[attempt.phase];
  const justFailed = attempt?.outcome === 'Failed' && member.attempt?.phase !== 'Ended';
  return backoff || justFailed || attempt?.hold ? 'ErrorReset' : 'Idle';
}

function reasonsOf(
  context: Context,
  standing: Standing,
  progress: Progress | undefined,
  queued: QueueReasons,
): Explanation[] {
  const { member, target, stops, obstacles, agent, backoff, calendar, waits } = standing;
  const attempt = progress?.attempt;
  const own = [unreachable(context, standing, attempt), progress?.explanation].filter((reason) => reason !== undefined);
  const undisturbed = !attempt || ['Staging', 'Staged', 'Ended'].includes(attempt.phase);
  if (!undisturbed) return own;
  // The standing was worked out for the version that has just been installed.
  if (attempt?.outcome === 'Succeeded' && member.attempt?.phase !== 'Ended' && target.version === undefined) return [];

  if (!member.labelled) return [...own, departed(member)];
  // What a node that is down last reported still stands, and its agent is not to blame.
  const silence = agent && (member.node.ready || !member.host) ? [agent] : [];
  if (target.version === undefined) {
    const invalid = stops.filter(({ reason }) => reason !== 'Paused');
    const down = silence.length > 0 ? obstacles.filter(({ reason }) => reason === 'NodeNotReady') : [];
    return [...own, ...invalid, ...down, ...silence, ...target.holds];
  }
  // With no agent to check, it is not the wave that keeps the release away.
  const unheard = member.node.ready && target.holds[0]?.reason === 'WaitingForWave' ? silence : [];
  const chain = [...own, backoff, ...stops.filter(({ reason }) => reason !== 'Paused'), ...unheard, ...target.holds];
  chain.push(
    ...stops.filter(({ reason }) => reason === 'Paused'),
    ...obstacles,
    ...silence,
    ...calendar.holds[target.purpose],
    ...waits,
    ...queued,
  );
  const reasons = chain.filter((reason) => reason !== undefined);
  if (reasons.length === 0 && attempt?.phase !== 'Staged' && attempt?.phase !== 'Staging') {
    return [{ reason: 'WaitingForSlot', message: `Queued for ${target.version}.` }];
  }
  return reasons.length > 1
    ? reasons.filter((one, index) => reasons.findIndex(({ reason }) => reason === one.reason) === index)
    : reasons;
}

function departed({ shadow }: Member): Explanation {
  const host = shadow?.status?.host;
  if (!host?.settings_changed) return { reason: 'NotLabelled', message: 'The node no longer has the updater label.' };
  const { version_lock, ignore_waves } = host.settings;
  const message = `The host's settings should be version-lock=${version_lock} and ignore-waves=${String(ignore_waves)}.`;
  return { reason: 'HostSettingsChanged', message };
}

function unreachable(
  context: Context,
  { member, target, agent }: Standing,
  attempt: Attempt | undefined,
): Explanation | undefined {
  if ((member.node.ready && !agent) || (attempt && attempt.phase !== 'Ended' && attempt.phase !== 'Monitoring'))
    return undefined;
  // A node that never came back still shows its old version.
  const lostOn = attempt?.hold === 'Reboot' && attempt.blames_release ? attempt : undefined;
  const to =
    target.purpose === 'Rollback'
      ? target.version
      : lostOn && rollbackVersion(context, member, lostOn.version, lostOn.from_version);
  if (!to) return undefined;
  return {
    reason: 'RollbackUnreachable',
    message: `Cannot roll back to ${to}. ${member.node.ready && agent ? agent.message : 'The node is not Ready.'}`,
  };
}

function outdatedSince({ host }: Member): number | undefined {
  let earliest: string | undefined;
  for (const version in host?.first_offered) {
    const since = host.first_offered[version];
    if (since && (!earliest || since < earliest)) earliest = since;
  }
  return earliest === undefined ? undefined : Date.parse(earliest);
}
