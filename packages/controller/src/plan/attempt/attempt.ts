import type { Attempt, AttemptTimes, HookName, Phase } from '@brupop/models/attempt';
import type { Claim, Permit } from '@brupop/models/host';
import type { Explanation } from '@brupop/models/reasons';
import type { Shadow } from '@brupop/models/shadow';
import type { Context } from '../context.ts';
import { failuresOf, type Member, type ShadowedMember } from '../member.ts';
import type { Target } from '../queue/target.ts';
import type { Action } from '../types.ts';

/** What one look at an attempt decides. */
export interface Progress {
  /** The attempt as it should be stored: the same object if nothing changes. */
  attempt: Attempt;
  /** Absent once there is nothing more to say about the attempt. */
  explanation?: Explanation;
  /** Write this permit, or withdraw the one that is there. */
  permit?: Permit | 'withdraw';
  actions?: Action[];
  /** Put the attempt's record on the Node, and nothing else. */
  fenceOnly?: boolean;
}

const SLOT_PHASES: ReadonlySet<Phase> = new Set(['Preparing', 'Draining', 'Rebooting', 'Monitoring']);

export function isStaging({ phase }: Attempt): boolean {
  return phase === 'Staging' || phase === 'Staged';
}

export function isDisrupting(attempt: Attempt | undefined): boolean {
  return attempt !== undefined && (SLOT_PHASES.has(attempt.phase) || attempt.hold !== undefined);
}

export function isStaged({ host, node }: Member, attempt: Attempt): boolean {
  return host?.staged === attempt.version && node.bootId === attempt.boot_id;
}

/**
 * Whether the node could ask for a slot. One that holds the slot of a failed attempt may use it again to leave a
 * halted version, because its own ill health must not keep it there.
 */
export function needsNoSlotYet(context: Context, { attempt, slot, current, node, shadow }: Member): boolean {
  if (!shadow || (attempt && SLOT_PHASES.has(attempt.phase))) return false;
  if (!slot && !attempt?.hold) return !(node.uid in context.ledger.slots);
  const halted = current !== undefined && current in context.ledger.halts;
  return (
    halted && attempt?.hold === 'Health' && slot !== undefined && (slot.counted === true || !attempt.blames_release)
  );
}

export function claimOf({ shadow }: Member, attempt: Attempt): Claim | undefined {
  const claim = shadow?.status?.claim;
  return claim?.attempt === attempt.id ? claim : undefined;
}

function prefixOf(shadow: Shadow): string {
  return `${shadow.metadata.uid.replaceAll('-', '').slice(0, 12)}-`;
}

/** Whether `id` names an attempt of this very shadow, be it the stored one or another. */
export function isOwnAttempt(shadow: Shadow, id: string): boolean {
  return id === shadow.spec.attempt?.id || id === shadow.spec.attempt?.after || id.startsWith(prefixOf(shadow));
}

/** Whether the shadow has gone on to a later attempt than `id`. If not, and it is not at `id`, our view is behind. */
export function isSuperseded(shadow: Shadow, id: string): boolean {
  const { attempt } = shadow.spec;
  if (!attempt || attempt.id === id || !isOwnAttempt(shadow, id)) return false;
  return id === attempt.after || Number(id.slice(prefixOf(shadow).length)) < attempt.number;
}

export function newAttempt(
  context: Context,
  member: ShadowedMember,
  { version, purpose }: Pick<Target, 'purpose'> & { version: string },
): Attempt {
  const last = member.attempt;
  const number = (last?.number ?? 0) + 1;
  const offered = member.host?.offered?.includes(version) ?? true;
  return {
    id: prefixOf(member.shadow) + String(number),
    number,
    phase: 'Staging',
    version,
    from_version: member.current ?? version,
    boot_id: member.node.bootId,
    policy: member.rules.name,
    purpose,
    ignore_waves: offered ? undefined : true,
    times: { started: context.timestamp },
    failures: failuresOf(member),
    boot_failures: last?.version === version ? last.boot_failures : undefined,
    ...(last?.hold && { hold: last.hold, baseline: last.baseline, after: member.slot?.attempt }),
  };
}

/** Sets the given times that are not yet set. */
export function stamped(context: Context, attempt: Attempt, ...names: (keyof AttemptTimes)[]): Attempt {
  const times = { ...attempt.times };
  for (const name of names) times[name] ??= context.timestamp;
  return { ...attempt, times };
}

export function withHookDone(attempt: Attempt, hook: HookName): Attempt {
  return { ...attempt, hooks_done: [...(attempt.hooks_done ?? []), hook] };
}
