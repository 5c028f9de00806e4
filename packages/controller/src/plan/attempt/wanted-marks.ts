import type { Attempt } from '@brupop/models/attempt';
import { Label } from '@brupop/models/names';
import type { Context } from '../context.ts';
import type { WantedMarks } from '../marks.ts';
import type { Member } from '../member.ts';
import { claimOf, type Progress } from './attempt.ts';
import { owesBeforeDrain } from './preparing.ts';

/** The value that upstream gives the load-balancer label. */
const UPSTREAM_EXCLUSION = 'True';

export interface RolloutState {
  /** Nodes of the policy are being updated right now. */
  active: boolean;
  /** This node is one of those still to go. */
  pending: boolean;
}

export function wantedMarks(
  context: Context,
  member: Member,
  progress: Progress | undefined,
  rollout: RolloutState,
): WantedMarks {
  const taint = rollout.active && rollout.pending;
  if (!progress) return { taint };
  const { attempt } = progress;
  if (progress.fenceOnly) return { attempt };

  const { marks, unschedulable, labels } = member.node;
  const fenced = marks?.attempt === attempt.id;
  const adopt =
    attempt.inherited === 'Upstream' && !fenced
      ? { loadBalancer: labels[Label.excludeFromLoadBalancers] === UPSTREAM_EXCLUSION }
      : undefined;
  const loadBalancer = marks?.load_balancer === true;
  // An inherited attempt keeps the cordon that it finds, but places one only to drain.
  const keepsCordon =
    marks?.cordon !== undefined || claimOf(member, attempt) !== undefined || (adopt !== undefined && unschedulable);

  switch (attempt.phase) {
    case 'Preparing': {
      const excludes = member.rules.drain.loadBalancerWaitMs > 0 && !owesBeforeDrain(member, attempt);
      return { attempt, adopt, taint, shields: true, loadBalancer: loadBalancer || excludes };
    }
    case 'Draining':
      return { attempt, adopt, shields: true, loadBalancer, cordon: true };
    case 'Rebooting':
      return { attempt, adopt, shields: true, loadBalancer, cordon: keepsCordon || progress.permit !== undefined };
    case 'Monitoring':
      return { shields: true };
    default:
      // A failed node loses its shields, so that an autoscaler may replace it.
      if (attempt.hold === 'Reboot') return { attempt, loadBalancer, cordon: keepsCordon };
      return { taint, shields: rollout.active && marks?.shields !== undefined && inShieldGrace(context, attempt) };
  }
}

/** An updated node is empty, so it looks removable until the next drain has filled it. */
function inShieldGrace(context: Context, { outcome, times }: Attempt): boolean {
  return (
    outcome === 'Succeeded' && times.ended !== undefined && !context.elapsed(times.ended, context.timeouts.shieldGrace)
  );
}
