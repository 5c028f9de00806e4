import type { Attempt } from '@brupop/models/attempt';
import { formatDuration } from '@brupop/models/duration';
import type { Explanation } from '@brupop/models/reasons';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import { rollbackVersion } from '../queue/candidates.ts';
import type { Standing } from '../queue/standing.ts';
import { explainHalt } from '../queue/target.ts';
import { wholeSeconds } from '../wording.ts';
import { type Progress, stamped } from './attempt.ts';
import { isOverdue } from './deadline.ts';
import { cancel, fail, succeed } from './ending.ts';
import { type Ailment, healthOf } from './health.ts';

/** Most nodes are healthy within this time, and need no write to say what they were waiting for. */
const NAME_AILMENT_AFTER_MS = 1_000;

export function explainChecking(attempt: Attempt): Explanation {
  return { reason: 'CheckingHealth', message: `Back on ${attempt.version}; checking its health.` };
}

/** Phase Monitoring: the node runs the new version and takes pods again. */
export function advanceMonitoring(context: Context, standing: Standing, monitored: Attempt): Progress {
  const { member } = standing;
  // Our view of the Node is from before the reboot, so its version is not one that it went back to.
  if (member.node.bootId === monitored.boot_id) return { attempt: monitored, explanation: explainChecking(monitored) };
  const { ready, version } = member.node;
  // It may be older still, so the agent has to have reported from the boot that it shows.
  if (ready && member.host && version !== undefined && version !== monitored.version) {
    const message = `The node went back to ${version} after booting ${monitored.version}.`;
    return failAndHold(context, member, monitored, { reason: 'WrongVersion', message }, true);
  }
  const { attempt, ailment } = healthOf(context, standing, monitored);
  if (!ailment && !member.host) {
    const message = 'The label was removed before the agent reported, so the update proves nothing of the release.';
    return cancel(context, member, attempt, { reason: 'NotLabelled', message });
  }
  if (!ailment) return soak(context, member, attempt.times.healthy ? attempt : stamped(context, attempt, 'healthy'));
  // A lapse starts the soak again.
  const lapsed = attempt.times.healthy ? { ...attempt, times: { ...attempt.times, healthy: undefined } } : attempt;
  return awaitHealth(context, standing, lapsed, ailment);
}

function soak(context: Context, member: Member, attempt: Attempt): Progress {
  const until = Date.parse(attempt.times.healthy ?? context.timestamp) + member.rules.health.soakMs;
  if (context.reached(until) || shouldRollBack(context, member, attempt)) return succeed(context, attempt);
  const message = `Healthy on ${attempt.version}; soaking until ${wholeSeconds(until)}.`;
  return { attempt, explanation: { reason: 'Soaking', message } };
}

function awaitHealth(context: Context, { member, agent }: Standing, attempt: Attempt, ailment: Ailment): Progress {
  const { explanation, actions, blames } = ailment;
  if (explanation.reason === 'HookFailed') return failAndHold(context, member, attempt, explanation, false);
  if (explanation.reason === 'RunningHook') return { attempt, explanation, actions };

  const halt = context.ledger.halts[attempt.version];
  if (halt?.cause === 'Unhealthy' && isCrashing(context, member, attempt)) {
    return failAndHold(context, member, attempt, { reason: 'Unhealthy', message: halt.message }, true);
  }
  if (halt && !agent && shouldRollBack(context, member, attempt)) {
    return cancel(context, member, attempt, explainHalt(attempt.version, halt), 'Health');
  }
  const returned = attempt.times.returned ?? attempt.times.started;
  const limit = member.rules.health.timeoutMs + member.rules.health.soakMs;
  if (isOverdue(context, returned, limit)) {
    const message = `Not healthy ${formatDuration(limit)} after booting ${attempt.version}. ${explanation.message}`;
    return failAndHold(context, member, attempt, { reason: 'Unhealthy', message }, blames);
  }
  return {
    attempt,
    explanation: context.elapsed(returned, NAME_AILMENT_AFTER_MS) ? explanation : explainChecking(attempt),
  };
}

function failAndHold(context: Context, member: Member, attempt: Attempt, why: Explanation, blames: boolean): Progress {
  return fail(context, member, attempt, why, { hold: 'Health', blames_release: blames });
}

function shouldRollBack(context: Context, member: Member, attempt: Attempt): boolean {
  return rollbackVersion(context, member, attempt.version, attempt.from_version) !== undefined;
}

/** Whether a pod on the node, or of a workload that it lost, is among those that crash. */
function isCrashing({ fleet }: Context, { node }: Member, { baseline }: Attempt): boolean {
  const moved = new Set(baseline?.workloads.map(({ owner }) => owner));
  return fleet.crashingPods.some((pod) => pod.node === node.name || moved.has(pod.owner?.uid ?? ''));
}
