import type { Attempt } from '@brupop/models/attempt';
import type { Slot } from '@brupop/models/ledger';
import type { Explanation } from '@brupop/models/reasons';
import { type AttemptRecord, RECORD_FORMAT } from '@brupop/models/record';
import type { NodeView } from '../../fleet/fleet.ts';
import { isDisrupting, isSuperseded } from '../attempt/attempt.ts';
import { isUnjudged } from '../attempt/ending.ts';
import { wasArmed } from '../attempt/rebooting.ts';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import { departure } from '../obstacles.ts';
import { causeOf } from '../queue/backoff.ts';
import type { LedgerWrite } from '../types.ts';
import { excuseEarlierCrashes } from './crash-loops.ts';
import { countFailure, countSuccess, forgiveUnseenLoss, updateRelease } from './releases.ts';
import { noteSlotTaken, noteUpdated } from './rollouts.ts';

export type Freed = Pick<LedgerWrite, 'freed' | 'adopted' | 'records'>;

export function takeSlot(context: Context, { node }: Member, attempt: Attempt): Slot {
  const { id, boot_id, version, from_version, policy, purpose } = attempt;
  const slot: Slot = {
    node: node.name,
    provider_id: node.providerId,
    attempt: id,
    boot_id,
    version,
    from_version,
    kind: node.kind,
    policy,
    purpose,
    since: attempt.times.slot ?? context.timestamp,
  };
  context.ledger.slots[node.uid] = slot;
  updateRelease(context, version, () => ({ last_slot: context.timestamp }));
  excuseEarlierCrashes(context, version);
  noteSlotTaken(context, slot);
  return slot;
}

/** A slot outlasts every mark that takes a node out of service. */
export function mayFreeSlot(node: NodeView): boolean {
  return !node.marks?.cordon && !node.marks?.load_balancer;
}

/** Brings the draft ledger's slots in line with the attempts, and counts each outcome once. */
export function settleSlots(context: Context, members: readonly Member[]): Freed {
  const result: Freed = { freed: [], adopted: [], records: [] };
  const kept: Record<string, Slot> = {};
  const unseen = new Map(Object.entries(context.ledger.slots));
  const lacking: [Member, Attempt][] = [];

  for (const member of members) {
    const { node, attempt, slot } = member;
    if (!slot) {
      if (attempt && isDisrupting(attempt)) lacking.push([member, attempt]);
      continue;
    }
    unseen.delete(node.uid);
    const next = attempt?.id === slot.attempt ? followAttempt(context, member, attempt, slot) : slot;
    if (isDoneWith(member, slot) && mayFreeSlot(node))
      result.freed.push({ name: node.name, uid: node.uid, vanished: false });
    else kept[node.uid] = next;
  }
  for (const [uid, slot] of unseen) {
    result.freed.push({ name: slot.node, uid, vanished: true });
    result.records.push(...countVanished(context, uid, slot));
  }
  context.ledger.slots = kept;

  // An attempt taken over from upstream, or one that outlived the ledger, is disrupting a node whatever the budget says.
  for (const [member, attempt] of lacking) {
    // The shadow may only be behind a ledger that has counted the attempt and freed its slot.
    if (member.shadow) result.adopted.push(member.shadow);
    const slot = takeSlot(context, member, attempt);
    // With no cordon left, the attempt was inherited from a stale view of a slot that has been counted and freed.
    const repeated = attempt.inherited === 'LostShadow' && !member.node.marks?.cordon;
    if (attempt.phase === 'Ended' || attempt.hold || repeated)
      kept[member.node.uid] = { ...slot, attempt: attempt.after ?? slot.attempt, counted: true };
  }
  return result;
}

/** Only positive evidence frees a slot: a shadow that is missing or behind may hide an open claim. */
function isDoneWith({ shadow, attempt }: Member, slot: Slot): boolean {
  if (!shadow || !attempt || isDisrupting(attempt)) return false;
  return attempt.id === slot.attempt ? attempt.phase === 'Ended' : isSuperseded(shadow, slot.attempt);
}

function followAttempt(context: Context, member: Member, attempt: Attempt, slot: Slot): Slot {
  if (attempt.outcome && !slot.counted && !isUnjudged(attempt)) {
    // A slot that is younger than its attempt's end was taken a second time, on a stale view.
    if (slot.since > (attempt.times.ended ?? slot.since)) return { ...slot, counted: true };
    if (attempt.outcome === 'Succeeded') {
      // So may one whose shadow is lost, unless something shows that the reboot fell within it.
      if (attempt.inherited === 'LostShadow' && !wasArmed(member, attempt)) return { ...slot, counted: true };
      countSuccess(context, slot, member.rules.canary?.nodes ?? 0);
      noteUpdated(context, slot, attempt);
    } else if (attempt.blames_release) {
      countFailure(context, slot, causeOf(attempt));
    }
    return { ...slot, counted: true };
  }
  // The shadow goes with its Node, so these two have to be here to judge a node that vanishes.
  const rebooting = slot.rebooting ?? (wasArmed(member, attempt) || undefined);
  const departing = slot.departing ?? (departure(member.node) !== undefined || undefined);
  return rebooting === slot.rebooting && departing === slot.departing ? slot : { ...slot, rebooting, departing };
}

function countVanished(context: Context, uid: string, slot: Slot): AttemptRecord[] {
  if (slot.counted) return [];
  const shadow = context.fleet.shadows.get(slot.node);
  const attempt = shadow?.spec.attempt?.id === slot.attempt ? shadow.spec.attempt : undefined;
  if (attempt?.outcome && !attempt.blames_release && !isUnjudged(attempt)) return [];

  const last = context.fleet.departed.get(uid);
  const announced = slot.departing === true || (last !== undefined && departure(last) !== undefined);
  const claim = shadow?.status?.claim;
  const rebooting = slot.rebooting === true || (claim?.attempt === slot.attempt && claim.stage === 'RebootRequested');
  const why: Explanation = announced
    ? { reason: 'Departing', message: 'The node was removed, as announced.' }
    : {
        reason: 'Vanished',
        message: `The Node was deleted ${rebooting ? 'after' : 'before'} its reboot into ${slot.version}.`,
      };
  const unexplained = rebooting && !announced;
  // With no controller watching, there may have been a notice that nobody saw.
  const blamed = unexplained && (last !== undefined || !forgiveUnseenLoss(context, slot));
  if (blamed) countFailure(context, slot, why);

  const { node, provider_id, from_version, policy, purpose } = slot;
  return [
    {
      format: RECORD_FORMAT,
      id: slot.attempt,
      node,
      provider_id,
      from_version,
      to_version: slot.version,
      policy,
      purpose,
      outcome: blamed ? 'Failed' : 'Cancelled',
      cause: why.reason,
      message: why.message,
      times: { started: slot.since, slot: slot.since, ...attempt?.times, ended: context.timestamp },
    },
  ];
}
