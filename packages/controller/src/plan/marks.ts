import type { Marks } from '@brupop/models/marks';
import { Annotation, Label, PENDING_TAINT } from '@brupop/models/names';
import type { NodeView } from '../fleet/fleet.ts';
import { sameWhenStored } from './same.ts';
import type { NodePatch } from './types.ts';

/** The marks that a Node should carry. `{}` lifts all of ours. */
export interface WantedMarks {
  attempt?: { id: string; boot_id: string; version: string };
  cordon?: boolean;
  loadBalancer?: boolean;
  shields?: boolean;
  taint?: boolean;
  /** Take over what upstream left on the node: it records nothing, so its marks look like anybody's. */
  adopt?: { loadBalancer: boolean };
}

const SHIELDS = [Annotation.karpenterDoNotDisrupt, Annotation.autoscalerScaleDownDisabled];

/** Our record alone is not proof: somebody may have lifted our cordon and placed their own since. */
export function isCordonedByUs({ unschedulable, marks, cordonedByOther }: NodeView): boolean {
  return unschedulable && (marks?.cordon === 'adopted' || (marks?.cordon === 'ours' && !cordonedByOther));
}

export function isCordonedByOther(node: NodeView): boolean {
  return node.unschedulable && !isCordonedByUs(node);
}

/** The one patch that makes the marks and their record as wanted, or nothing if they already are. */
export function marksPatch(node: NodeView, wanted: WantedMarks): NodePatch | undefined {
  const recorded = node.annotations[Annotation.marks] !== undefined || node.marks !== undefined;
  if (!recorded && !Object.values(wanted).some(Boolean)) return undefined;

  const patch: NodePatch = { metadata: { resourceVersion: node.resourceVersion, annotations: {} } };
  const marks: Marks = {
    attempt: wanted.attempt?.id,
    boot_id: wanted.attempt?.boot_id,
    version: wanted.attempt?.version,
    cordon: settleCordon(node, wanted, patch),
    load_balancer: settleLoadBalancer(node, wanted, patch),
    shields: settleShields(node, wanted, patch),
    taint: settleTaint(node, wanted, patch),
  };
  const empty = sameWhenStored(marks, {});
  const touched = patch.spec ?? patch.metadata.labels ?? Object.keys(patch.metadata.annotations)[0];
  if (!touched && (empty ? !recorded : JSON.stringify(marks) === JSON.stringify(node.marks))) return undefined;
  patch.metadata.annotations[Annotation.marks] = empty ? null : JSON.stringify(marks);
  return patch;
}

function settleCordon(node: NodeView, wanted: WantedMarks, patch: NodePatch): Marks['cordon'] {
  if (!wanted.cordon) {
    if (isCordonedByUs(node)) patch.spec = { ...patch.spec, unschedulable: null };
    return undefined;
  }
  if (isCordonedByUs(node)) return node.marks?.cordon;
  if (node.unschedulable) return wanted.adopt ? 'adopted' : undefined;
  patch.spec = { ...patch.spec, unschedulable: true };
  return 'ours';
}

function settleLoadBalancer(node: NodeView, wanted: WantedMarks, patch: NodePatch): true | undefined {
  const present = Label.excludeFromLoadBalancers in node.labels;
  const ours = node.marks?.load_balancer;
  if (present && wanted.adopt?.loadBalancer) return true;
  if (!wanted.loadBalancer) {
    if (present && ours) patch.metadata.labels = { [Label.excludeFromLoadBalancers]: null };
    return undefined;
  }
  if (present) return ours;
  patch.metadata.labels = { [Label.excludeFromLoadBalancers]: 'true' };
  return true;
}

function settleShields(node: NodeView, wanted: WantedMarks, patch: NodePatch): Marks['shields'] {
  const shields: Record<string, string | null> = {};
  for (const key of SHIELDS) {
    const value = node.annotations[key];
    const before = node.marks?.shields?.[key];
    if (!wanted.shields) {
      // Any value but ours has been set by somebody since.
      if (before !== undefined && value === 'true') patch.metadata.annotations[key] = before;
    } else if (value !== 'true') {
      patch.metadata.annotations[key] = 'true';
      shields[key] = value ?? null;
    } else if (before !== undefined) {
      shields[key] = before;
    }
  }
  return Object.keys(shields).length > 0 ? shields : undefined;
}

function settleTaint(node: NodeView, wanted: WantedMarks, patch: NodePatch): true | undefined {
  const present = node.taints.some((taint) => taint.key === PENDING_TAINT);
  if (wanted.taint && !present) {
    patch.spec = { ...patch.spec, taints: [...node.taints, { key: PENDING_TAINT, effect: 'PreferNoSchedule' }] };
  } else if (!wanted.taint && present) {
    patch.spec = { ...patch.spec, taints: node.taints.filter((taint) => taint.key !== PENDING_TAINT) };
  }
  return wanted.taint ? true : undefined;
}
