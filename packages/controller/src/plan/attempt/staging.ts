import type { Attempt } from '@brupop/models/attempt';
import { formatDuration } from '@brupop/models/duration';
import type { Explanation } from '@brupop/models/reasons';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import { HOST_BUSY } from '../obstacles.ts';
import type { Standing } from '../queue/standing.ts';
import { isStaged, type Progress, stamped } from './attempt.ts';
import { isOverdue } from './deadline.ts';
import { cancel, fail } from './ending.ts';
import { versionWithdrawn } from './withdrawal.ts';

/** What the agent says went wrong with this attempt. */
export function agentFailure({ host }: Member, attempt: Attempt): Explanation | undefined {
  if (host?.error?.attempt !== attempt.id) return undefined;
  const { cause, message } = host.error;
  return { reason: cause === 'NotOffered' ? 'TargetNotOffered' : cause, message };
}

export function explainStaging({ host }: Member, attempt: Attempt): Explanation {
  return host?.busy ? HOST_BUSY : { reason: 'Staging', message: `Downloading ${attempt.version}.` };
}

/** Phases Staging and Staged, while the attempt has no slot. The node is not disturbed in any way. */
export function advanceStaging(context: Context, standing: Standing, attempt: Attempt): Progress {
  const { member, agent, obstacles } = standing;
  const obsolete = whyObsolete(context, standing, attempt);
  if (obsolete) return cancel(context, member, attempt, obsolete);
  const failure = agentFailure(member, attempt);
  if (failure) return fail(context, member, attempt, failure);

  if (isStaged(member, attempt)) {
    return {
      attempt: attempt.phase === 'Staged' ? attempt : stamped(context, { ...attempt, phase: 'Staged' }, 'staged'),
    };
  }
  if (attempt.phase === 'Staged') {
    return cancel(context, member, attempt, { reason: 'Interrupted', message: 'The staged image was lost.' });
  }
  const explanation = (member.node.ready ? agent : obstacles[0]) ?? explainStaging(member, attempt);
  const { stage } = context.timeouts;
  if (!isOverdue(context, attempt.times.started, stage)) return { attempt, explanation };
  if (explanation.reason !== 'Staging') return cancel(context, member, attempt, explanation);
  const message = `The agent did not stage ${attempt.version} within ${formatDuration(stage)}.`;
  return fail(context, member, attempt, { reason: 'AgentSilent', message });
}

function whyObsolete(context: Context, standing: Standing, attempt: Attempt): Explanation | undefined {
  const { member, target, obstacles } = standing;
  if (!member.labelled) return obstacles[0];
  if (member.node.bootId !== attempt.boot_id) return { reason: 'Interrupted', message: 'The node rebooted by itself.' };
  const withdrawn = versionWithdrawn(context, standing, attempt);
  if (withdrawn ?? !member.host?.offered) return withdrawn;
  if (target.version === attempt.version || target.holds.length > 0) return undefined;
  return {
    reason: 'Interrupted',
    message: `${target.version ?? 'Nothing'} is now wanted instead of ${attempt.version}.`,
  };
}
