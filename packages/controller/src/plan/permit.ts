import type { Attempt } from '@brupop/models/attempt';
import type { Fleet, LedgerView, NodeView, PodView } from '../fleet/fleet.ts';
import { podsLeaving } from './attempt/leaving.ts';
import { Context } from './context.ts';
import { isCordonedByUs } from './marks.ts';
import { Annotation } from '@brupop/models/names';

/** Read from the API server after the shadow that the permit will be conditional on. */
export interface FreshReads {
  node: NodeView;
  /** The node's pods that have not finished. */
  pods: readonly PodView[];
  ledger: LedgerView;
}

/** The last check before a permit is written. The planner's view may be stale; these reads are not. */
export function mayPermit(fleet: Fleet, attempt: Attempt, { node, pods, ledger }: FreshReads, now: number): boolean {
  const context = new Context({ ...fleet, ledger }, now);
  const allowed =
    !context.paused && !(attempt.version in ledger.data.halts) && !(Annotation.rollback in ledger.annotations);
  const ours = ledger.data.slots[node.uid]?.attempt === attempt.id && node.marks?.attempt === attempt.id;
  const cordoned = node.bootId === attempt.boot_id && isCordonedByUs(node);
  return allowed && ours && cordoned && podsLeaving(context, pods, attempt).pods.length === 0;
}
