import type { Fleet } from '@brupop/controller/fleet/fleet';
import { previewDrain } from '@brupop/controller/plan/drain-preview';
import { rolloutDuration } from '@brupop/controller/plan/status/estimate';
import type { Plan, Verdict } from '@brupop/controller/plan/types';
import { qualifiedName } from '@brupop/controller/plan/wording';
import { resolvePolicies } from '@brupop/controller/policy/resolve';
import type { Purpose } from '@brupop/models/attempt';
import type { Policy } from '@brupop/models/policy';
import { expediteOf } from '../cluster/ledger.ts';
import type { Standing } from '../status/reasons-view.ts';
import { classOf, naturalOrder } from '../terminal/phrases.ts';

export interface PlannedPod {
  name: string;
  /** Its controller, or the pod itself if it has none. */
  workload: string;
  /** The PodDisruptionBudget that allows no disruption of it right now. */
  blockedBy?: string;
}

export interface PlannedNode extends Standing {
  policy: string;
  version?: string;
  target?: string;
  purpose?: Purpose;
  /** From 1. Absent for a node that will not go until somebody acts. */
  position?: number;
  pods: PlannedPod[];
}

export interface PlannedPolicy {
  name: string;
  error?: string;
  nodes: number;
  /** Those with a position. */
  going: number;
  maxUnavailable: number;
  /** Other policies' nodes count against it too. */
  sharedBudget: boolean;
  /** How long a node holds its slot. Until that has been measured, it is a guess. */
  secondsPerNode: number;
  measured: boolean;
  /** Of open windows, from the first slot to the last. */
  expectedSeconds: number;
  nextOpening?: string;
  nextClosing?: string;
  /** Prometheus gates, which a plan takes to be open. */
  gates: number;
}

/** What `plan -o json` prints. */
export interface PlanReport {
  total: number;
  upToDate: number;
  policies: PlannedPolicy[];
  /** Those that are not up to date, in the order in which they would go. */
  nodes: PlannedNode[];
}

const GUESSED_SLOT_MS = 5 * 60_000;

function plannedNode(fleet: Fleet, verdict: Verdict, now: number): PlannedNode {
  const { node, policy, current, target, purpose, reasons } = verdict;
  // What a person has to fix says more than a pause that they know of, or a wait that ends by itself.
  const blockers = reasons.filter((each) => ['blocked', 'failed'].includes(classOf(each.reason)));
  const { reason, message } = blockers.find((each) => each.reason !== 'Paused') ?? blockers[0] ?? reasons[0];
  const pastDrain = verdict.state === 'MonitoringUpdate';
  const pods = (target && !pastDrain ? previewDrain(fleet, node.name, now) : []).map(({ pod, blockedBy }) => ({
    name: qualifiedName(pod),
    workload: pod.owner ? `${pod.owner.kind} ${pod.namespace}/${pod.owner.name}` : `Pod ${qualifiedName(pod)}`,
    blockedBy: blockedBy && qualifiedName(blockedBy),
  }));
  return { name: node.name, policy, version: current, target, purpose, reason, class: classOf(reason), message, pods };
}

function plannedNodes(fleet: Fleet, { verdicts, queue }: Plan, now: number): PlannedNode[] {
  const places = new Map(queue.map((name, index) => [name, index]));
  const placeOf = ({ node, slotSince }: Verdict): number => places.get(node.name) ?? (slotSince ? -1 : queue.length);
  const nodes = [...verdicts.values()]
    .filter(({ reasons }) => classOf(reasons[0].reason) !== 'done')
    .sort((a, b) => placeOf(a) - placeOf(b) || naturalOrder(a.node.name, b.node.name))
    .map((verdict) => plannedNode(fleet, verdict, now));
  const goes = (node: PlannedNode): boolean =>
    node.target !== undefined && node.reason !== 'Departing' && (node.class === 'working' || node.class === 'waiting');
  return [
    ...nodes.filter(goes).map((node, index) => ({ ...node, position: index + 1 })),
    ...nodes.filter((node) => !goes(node)),
  ];
}

export function reportOf(
  { fleet, policies }: { fleet: Fleet; policies: readonly Policy[] },
  plan: Plan,
  now: number,
): PlanReport {
  const nodes = plannedNodes(fleet, plan, now);
  const { slot_ms: measured, rollouts } = fleet.ledger.data;
  const allRules = new Map(resolvePolicies(policies, fleet.defaults).map((rules) => [rules.name, rules]));

  const planned = plan.policies.map(({ name, status, budget }): PlannedPolicy => {
    const rules = allRules.get(name);
    const going = nodes.filter((node) => node.policy === name && node.position);
    const expedite = going.some((node) => node.purpose === 'Expedite') ? expediteOf(fleet.ledger, now) : undefined;
    const maxUnavailable = expedite?.maxUnavailable ?? budget;
    const slotMs = measured[name] ?? Object.values(measured)[0];
    const keepsWindows = going.some((node) => node.purpose === 'Update');
    return {
      name,
      error: rules?.error,
      nodes: status.nodes ?? 0,
      going: going.length,
      maxUnavailable,
      sharedBudget: expedite !== undefined || rules?.maxUnavailable === undefined,
      secondsPerNode: (slotMs ?? GUESSED_SLOT_MS) / 1000,
      measured: slotMs !== undefined,
      expectedSeconds:
        rolloutDuration(going.length, maxUnavailable, rollouts[name]?.updated ?? 0, slotMs ?? GUESSED_SLOT_MS) / 1000,
      nextOpening: keepsWindows ? status.nextOpening : undefined,
      nextClosing: keepsWindows ? status.nextClosing : undefined,
      gates: rules?.health.prometheus.length ?? 0,
    };
  });
  return { total: plan.verdicts.size, upToDate: plan.verdicts.size - nodes.length, policies: planned, nodes };
}
