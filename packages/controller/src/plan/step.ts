import { sameWhenStored } from './same.ts';
import { advance, wantsRetry } from './attempt/advance.ts';
import { isDisrupting, isOwnAttempt, isStaging, isSuperseded, newAttempt, type Progress } from './attempt/attempt.ts';
import { recordOf, specFor } from './attempt/spec.ts';
import { explainStaging } from './attempt/staging.ts';
import { type RolloutState, wantedMarks } from './attempt/wanted-marks.ts';
import type { Context } from './context.ts';
import { marksPatch } from './marks.ts';
import { failuresOf, hasShadow, type Member, ownerOf, type ShadowedMember } from './member.ts';
import type { Standing } from './queue/standing.ts';
import { isInstallable } from './queue/target.ts';
import { changedStatus } from './status/shadow-status.ts';
import { type QueueReasons, verdictOf } from './status/verdict.ts';
import type { Action, Step, Verdict } from './types.ts';

/** What the fleet-wide part of the plan has decided about one node. */
export interface Briefing {
  standing: Standing;
  /** An attempt found under way, to be written to the shadow. */
  inherited: Progress | undefined;
  stage: boolean;
  queued: QueueReasons;
  rollout: RolloutState;
  disturbed: ReadonlySet<string>;
}

/** The writes that take one node one step on, in an order that is safe to stop at any point. */
export function stepOf(context: Context, briefing: Briefing): { step: Step | undefined; verdict: Verdict } {
  const { standing, queued } = briefing;
  const { member } = standing;
  const progress = hasShadow(member) ? progressOf(context, member, briefing) : undefined;
  const verdict = verdictOf(context, standing, progress, queued);
  const actions = hasShadow(member)
    ? shadowActions(context, member, briefing, progress, verdict)
    : shadowlessActions(context, member);
  const urgent = member.slot !== undefined || progress?.attempt !== member.attempt;
  return {
    verdict,
    step: actions.length > 0 ? { node: member.node.name, urgent, slotSince: verdict.slotSince, actions } : undefined,
  };
}

function progressOf(
  context: Context,
  member: ShadowedMember,
  { standing, inherited, stage, disturbed }: Briefing,
): Progress | undefined {
  if (context.fleet.operator.crdsOutdated) return member.attempt && { attempt: member.attempt };
  if (inherited) return inherited;
  const { attempt } = member;
  const progress = attempt && advance(context, standing, attempt, disturbed);
  const finished = !attempt || (attempt.recorded && progress?.attempt === attempt);
  if (!stage || !finished || !isInstallable(standing.target) || wantsRetry(member)) return progress;
  const next = newAttempt(context, member, standing.target);
  return { attempt: next, explanation: explainStaging(member, next) };
}

function shadowlessActions({ fleet }: Context, { node, labelled, slot }: Member): Action[] {
  // A slot or a cordon may stand for a reboot on its way, and only a shadow can see that through.
  if (labelled || slot || node.marks?.cordon)
    return fleet.shadows.has(node.name) ? [] : [{ kind: 'createShadow', node }];
  const patch = marksPatch(node, {});
  return patch ? [{ kind: 'patchNode', node, patch }] : [];
}

function shadowActions(
  context: Context,
  member: ShadowedMember,
  briefing: Briefing,
  progress: Progress | undefined,
  verdict: Verdict,
): Action[] {
  const { shadow, node, attempt: stored } = member;
  if (!ownerOf(shadow)) return [{ kind: 'ownShadow', node, shadow }];
  const retry = wantsRetry(member);
  const failures = progress?.attempt.failures ?? (retry ? 0 : failuresOf(member));
  const status = isCalledUp(context, member)
    ? undefined
    : changedStatus(context, shadow, verdict, progress?.attempt, failures);
  const report: Action[] = status ? [{ kind: 'writeStatus', shadow, status }] : [];
  // An older CRD would prune what we write, and we would write it again and again.
  if (context.fleet.operator.crdsOutdated) return shadow.status?.reason === undefined ? [] : report;

  const actions: Action[] = [];
  if (progress && (retry || progress.attempt !== stored)) {
    const spec = specFor(context, member, progress);
    if (typeof progress.permit === 'object') actions.push({ kind: 'permit', shadow, spec });
    else if (retry || !sameWhenStored(spec, shadow.spec))
      actions.push({ kind: 'writeSpec', shadow, spec, clearRetry: retry });
  } else if (retry && failuresOf(member) === 0) {
    actions.push({ kind: 'writeSpec', shadow, spec: shadow.spec, clearRetry: true });
  }

  if (mayTouchNode(member, progress, retry)) {
    const patch = marksPatch(node, wantedMarks(context, member, progress, briefing.rollout));
    // The Node may be ahead of our view of the shadow. A write of the spec would have shown that; else a read has to.
    const disruptive = patch?.spec?.unschedulable !== undefined || patch?.metadata.labels !== undefined;
    if (patch)
      actions.push({
        kind: 'patchNode',
        node,
        patch,
        ifShadow: disruptive && actions.length === 0 ? shadow : undefined,
      });
  }
  actions.push(...(progress?.actions ?? []));

  if (actions.length === 0 && stored?.phase === 'Ended' && !stored.recorded) {
    const spec = specFor(context, member, { attempt: { ...stored, recorded: true } });
    return [...report, ...(status ? [] : recording(member, spec))];
  }
  if (actions.length === 0 && isDismissed(member)) return [{ kind: 'deleteShadow', shadow }];
  return [...actions, ...report];
}

/** Its wait ends with this plan's write of the ledger, so new words for that wait would only delay its drain. */
function isCalledUp({ ledger }: Context, { node, slot, shadow }: ShadowedMember): boolean {
  return !slot && node.uid in ledger.slots && shadow.status?.reason === 'WaitingForSlot';
}

function recording({ node, shadow, attempt }: ShadowedMember, spec: ShadowedMember['shadow']['spec']): Action[] {
  return attempt
    ? [
        { kind: 'record', record: recordOf(node, attempt) },
        { kind: 'writeSpec', shadow, spec },
      ]
    : [];
}

/**
 * Marks go on only under a slot that is stored in the ledger. They come off only once the shadow has caught up with
 * the attempt that they name, because a shadow that is behind may hide an open claim.
 */
function mayTouchNode({ node, shadow, slot }: ShadowedMember, progress: Progress | undefined, retry: boolean): boolean {
  const attempt = progress?.attempt;
  if (retry && attempt?.phase !== 'Ended') return false;
  const early = attempt !== undefined && (isStaging(attempt) || attempt.phase === 'Preparing');
  if (early && node.marks?.cordon && node.marks.attempt === attempt.id) return false;
  if (attempt && isDisrupting(attempt) && attempt.hold !== 'Health') return slot?.attempt === attempt.id;
  const marked = node.marks?.attempt;
  if (marked === undefined || marked === attempt?.id || !node.marks?.cordon) return true;
  return isOwnAttempt(shadow, marked) ? isSuperseded(shadow, marked) : node.marks.version === undefined;
}

/** The node has opted out, and nothing of ours is left on it or its host. */
function isDismissed({ labelled, slot, attempt, shadow, node }: ShadowedMember): boolean {
  if (labelled || slot || node.marks || shadow.status?.host?.settings_changed) return false;
  return !attempt || (attempt.recorded === true && !attempt.hold);
}
