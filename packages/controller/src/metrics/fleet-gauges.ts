import { isReason, REASONS } from '@brupop/models/reasons';
import { State } from '@brupop/models/shadow';
import type { Fleet } from '../fleet/fleet.ts';
import { pauseOf } from '../plan/context.ts';
import type { Plan, PolicyVerdict, Verdict } from '../plan/types.ts';

/** Versions past this many share the label `other`. */
export const MAX_VERSION_LABELS = 20;

export interface Sample {
  labels?: Record<string, string>;
  value: number;
}

export interface Observation {
  plan: Pick<Plan, 'verdicts' | 'policies'>;
  fleet: Pick<Fleet, 'shadows' | 'ledger'>;
}

export interface FleetGauge {
  name: string;
  help: string;
  labelNames?: string[];
  measure: (observation: Observation, now: number) => Sample[];
}

function tally({ plan }: Observation, keyOf: (verdict: Verdict) => string | undefined): Map<string, number> {
  const counts = new Map<string, number>();
  for (const verdict of plan.verdicts.values()) {
    const key = keyOf(verdict);
    if (key !== undefined) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return counts;
}

function hostsByState(observation: Observation): Sample[] {
  const counts = tally(observation, (verdict) => verdict.state);
  return State.options.map((state) => ({ labels: { state }, value: counts.get(state) ?? 0 }));
}

function hostsByVersion(observation: Observation): Sample[] {
  // The kubelet's word goes first, so that an agent cannot mint a new series with each report.
  const counts = tally(observation, (verdict) => verdict.node.version ?? verdict.current);
  const ranked = [...counts].sort(([a, many], [b, more]) => more - many || a.localeCompare(b));
  const others = ranked.splice(MAX_VERSION_LABELS).reduce((sum, [, count]) => sum + count, 0);
  if (others > 0) ranked.push(['other', others]);
  return ranked.map(([version, value]) => ({ labels: { bottlerocket_version: version }, value }));
}

function nodesByReason(observation: Observation): Sample[] {
  const counts = tally(observation, (verdict) => verdict.reasons[0].reason);
  return Object.entries(REASONS).map(([reason, info]) => ({
    labels: { reason, class: info.class },
    value: counts.get(reason) ?? 0,
  }));
}

function haltsInForce(observation: Observation): Sample[] {
  const running = tally(observation, (verdict) => verdict.current);
  const wanted = tally(observation, (verdict) => verdict.target);
  // A halt stays in the ledger after a newer release has overtaken it, and must not keep an alert firing then.
  return Object.entries(observation.fleet.ledger.data.halts)
    .filter(([version]) => running.has(version) || wanted.has(version))
    .slice(-MAX_VERSION_LABELS)
    .map(([version, { cause }]) => ({ labels: { version, cause: boundedCause(cause) }, value: 1 }));
}

export function boundedCause(cause: string | undefined): string {
  return isReason(cause) ? cause : 'other';
}

function longestSeconds(starts: (number | undefined)[], now: number): Sample[] {
  const earliest = starts.reduce<number>((least, start) => Math.min(least, start ?? now), now);
  return [{ value: (now - earliest) / 1000 }];
}

function failingChecks({ fleet, plan }: Observation): Sample[] {
  const failing = [...plan.verdicts.keys()].filter((node) => fleet.shadows.get(node)?.status?.host?.check_error);
  return [{ value: failing.length }];
}

function perPolicy(name: string, help: string, valueOf: (policy: PolicyVerdict) => number | undefined): FleetGauge {
  return {
    name,
    help,
    labelNames: ['policy'],
    measure: ({ plan }) =>
      plan.policies.map((policy) => ({ labels: { policy: policy.name }, value: valueOf(policy) ?? 0 })),
  };
}

export const FLEET_GAUGES: readonly FleetGauge[] = [
  { name: 'brupop_hosts_state', help: 'Labelled nodes by state.', labelNames: ['state'], measure: hostsByState },
  {
    name: 'brupop_hosts_version',
    help: 'Labelled nodes by running version.',
    labelNames: ['bottlerocket_version'],
    measure: hostsByVersion,
  },
  {
    name: 'brupop_nodes',
    help: 'Labelled nodes by the reason in their shadow.',
    labelNames: ['reason', 'class'],
    measure: nodesByReason,
  },
  perPolicy('brupop_policy_nodes', 'Nodes that follow the policy.', (policy) => policy.status.nodes),
  perPolicy('brupop_policy_nodes_up_to_date', 'Those that are up to date.', (policy) => policy.status.upToDate),
  perPolicy('brupop_policy_budget', 'How many of them may be disrupted at once.', (policy) => policy.budget),
  {
    name: 'brupop_halted',
    help: '1 while a version that some node runs or is heading for is halted.',
    measure: (observation) => [{ value: Math.min(1, haltsInForce(observation).length) }],
  },
  {
    name: 'brupop_halted_version',
    help: '1 for each such version.',
    labelNames: ['version', 'cause'],
    measure: haltsInForce,
  },
  {
    name: 'brupop_paused',
    help: '1 while the whole cluster is paused.',
    measure: ({ fleet }) => [{ value: Number(pauseOf(fleet.ledger) !== undefined) }],
  },
  {
    name: 'brupop_oldest_outdated_node_age_seconds',
    help: 'The longest that any node has been offered a newer version than it runs.',
    measure: ({ plan }, now) =>
      longestSeconds(
        Array.from(plan.verdicts.values(), (verdict) => verdict.outdatedSince),
        now,
      ),
  },
  {
    name: 'brupop_slots_held',
    help: 'Nodes that hold a slot.',
    measure: ({ fleet }) => [{ value: Object.keys(fleet.ledger.data.slots).length }],
  },
  {
    name: 'brupop_oldest_slot_age_seconds',
    help: 'The longest that any of them has held it.',
    measure: ({ fleet }, now) =>
      longestSeconds(
        Object.values(fleet.ledger.data.slots).map((slot) => Date.parse(slot.since)),
        now,
      ),
  },
  { name: 'brupop_update_checks_failing', help: 'Hosts whose last update check failed.', measure: failingChecks },
];
