import type { Attempt } from '@brupop/models/attempt';
import type { Context } from '../context.ts';
import type { ShadowedMember } from '../member.ts';
import { isOwnAttempt, newAttempt, type Progress, stamped } from './attempt.ts';
import { explainRebooting } from './draining.ts';
import { explainChecking } from './monitoring.ts';
import { beginDrain } from './preparing.ts';

/** Stands for a boot that has ended, and whose ID nobody wrote down. */
const EARLIER_BOOT = 'unknown';

/** An attempt that is under way although the shadow does not know of it, rebuilt from what is left. */
export function inheritedAttempt(context: Context, member: ShadowedMember): Progress | undefined {
  return fromLostShadow(context, member) ?? (member.attempt ? undefined : fromUpstream(context, member));
}

function fromLostShadow(context: Context, member: ShadowedMember): Progress | undefined {
  const { slot, node, shadow } = member;
  if (member.attempt && member.attempt.phase !== 'Ended') return undefined;
  const { attempt: id, boot_id, version } = slot ?? (node.marks?.cordon ? node.marks : {});
  if (!id || boot_id === undefined || !version || isOwnAttempt(shadow, id)) return undefined;
  const fresh = newAttempt(context, member, { version, purpose: slot?.purpose ?? 'Update' });
  const attempt: Attempt = {
    ...fresh,
    id,
    boot_id,
    phase: 'Rebooting',
    inherited: 'LostShadow',
    from_version: slot?.from_version ?? fresh.from_version,
    after_reboot: member.rules.hooks.afterReboot,
    times: { ...fresh.times, slot: slot?.since ?? context.timestamp },
  };
  return { attempt, explanation: explainRebooting(attempt) };
}

function fromUpstream(context: Context, member: ShadowedMember): Progress | undefined {
  const { node, shadow } = member;
  const { state } = shadow.spec;
  const version = shadow.spec.version ?? shadow.status?.target_version;
  // After an error, upstream goes back to Idle first and uncordons afterwards.
  const recovering = shadow.status?.current_state === 'ErrorReset' && node.unschedulable && !shadow.status.reason;
  if (!version || (state === 'Idle' && !recovering)) return undefined;

  const fresh = newAttempt(context, member, { version, purpose: 'Update' });
  if (state === 'StagedAndPerformedUpdate' && !recovering) return { attempt: fresh };

  const attempt = stamped(context, { ...fresh, inherited: 'Upstream' }, 'staged', 'slot');
  if (member.current === version) {
    const booted = { ...attempt, boot_id: EARLIER_BOOT, from_version: shadow.status?.current_version ?? version };
    return { attempt: { ...booted, phase: 'Rebooting' }, explanation: explainChecking(attempt) };
  }
  if (node.unschedulable) return beginDrain(context, member, attempt, new Set());
  return { attempt: { ...attempt, phase: 'Preparing' } };
}
