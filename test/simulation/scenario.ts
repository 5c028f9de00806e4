import type { PolicySpec } from '@brupop/models/policy';
import { RELEASE_FAULTS } from '@brupop/sandbox/host/faults';
import fc from 'fast-check';
import { MISHAPS } from './agent-process.ts';
import { EPOCH } from './timeline.ts';

export const [OLDEST, OLD, NEW, NEWER, FIXED] = ['1.19.0', '1.20.0', '1.21.0', '1.22.0', '1.30.0'];
export const POOLS = ['a', 'b'] as const;
export const POLICY_NAMES = ['default', ...POOLS] as const;
export const ZONE_LABEL = 'topology.kubernetes.io/zone';
export const HOOK_NAMESPACE = 'hooks';
export const MINUTE = 60_000;

/** How often each kind of event is drawn. */
const EVENT_WEIGHTS = {
  'agent-mishap': 8,
  'agent-restart': 2,
  'agent-stream-lags': 2,
  'controller-mishap': 8,
  'controller-view-lags': 6,
  'apiserver-down': 2,
  'shadow-deleted': 4,
  'label-removed': 2,
  'node-deleted': 1,
  'node-joins': 1,
  'spot-interruption': 2,
  'unplanned-reboot': 3,
  'kubelet-stalls': 1,
  'host-fault': 4,
  'admin-cordons': 2,
  'admin-uncordons': 1,
  'admin-takes-cordon': 1,
  'budget-blocks': 2,
  pause: 2,
  retry: 1,
  'policy-set': 3,
  'policy-deleted': 2,
  'newer-release': 2,
  'release-withdrawn': 1,
  'gate-fires': 1,
  'hooks-fail': 1,
};
export type EventKind = keyof typeof EVENT_WEIGHTS;

/** Absent most of the time. Shrinks to absent. */
function rarely<T>(arbitrary: fc.Arbitrary<T>, oneIn = 4): fc.Arbitrary<T | undefined> {
  return fc.oneof(
    { withCrossShrink: true },
    { arbitrary: fc.constant(undefined), weight: oneIn - 1 },
    { arbitrary, weight: 1 },
  );
}

const among = fc.constantFrom;
const hook = { namespace: HOOK_NAMESPACE, cronJob: 'hook' };
const moment = (minutes: number) => new Date(EPOCH + minutes * MINUTE).toISOString();

/** Windows are in UTC and under an hour long, so that the referee can judge them by plain arithmetic. */
const policySpec: fc.Arbitrary<PolicySpec> = fc.record({
  paused: rarely(fc.constant(true), 12),
  version: rarely(
    fc.record({
      target: rarely(among(NEW, NEWER, OLDEST, '~1.21'), 2),
      allowDowngrade: rarely(fc.constant(true)),
      minAge: rarely(fc.constant('10m')),
      deny: rarely(among([NEW], [NEWER])),
      after: rarely(among(...POLICY_NAMES), 6),
      ignoreWaves: rarely(fc.constant(true), 3),
    }),
    2,
  ),
  budget: rarely(
    fc.record({ maxUnavailable: rarely(among(1, 2, 3, '50%'), 2), topologyKey: rarely(fc.constant(ZONE_LABEL), 2) }),
    2,
  ),
  canary: rarely(fc.record({ nodes: among(1, 2), soak: among('0s', '5m') })),
  windows: rarely(
    fc.record({ start: among('0:00', '0:10'), duration: among('1m', '5m', '30m') }).map((one) => [one]),
    5,
  ),
  freezes: rarely(
    among(0, 1, 3).map((from) => [{ from: moment(from), until: moment(from + 10) }]),
    8,
  ),
  minNodeAge: rarely(fc.constant('15m'), 8),
  drain: rarely(
    fc.record({
      timeout: rarely(fc.constant('3m')),
      loadBalancerWait: rarely(fc.constant('20s'), 2),
      waitFor: rarely(fc.constant({ selector: { matchLabels: { app: 'app-0' } }, timeout: '1m' })),
    }),
    3,
  ),
  health: rarely(
    fc.record({
      soak: rarely(fc.constant('1m'), 2),
      prometheus: rarely(fc.constant([{ url: 'http://prometheus.invalid', query: 'ALERTS' }]), 3),
    }),
  ),
  hooks: rarely(among({ beforeDrain: hook }, { afterReboot: hook }, { beforeDrain: hook, afterReboot: hook }), 5),
  onFailure: rarely(fc.constant('RollBack' as const), 3),
});

const node = fc.record({
  pool: among(...POOLS),
  zone: among('east', 'west'),
  lateWave: rarely(fc.constant(true), 8),
  /** It already carries somebody else's load-balancer label and autoscaler annotations. */
  foreignMarks: rarely(fc.constant(true), 6),
  downloadMs: among(0, 0, 20, 1500),
  shutdownMs: among(0, 2000, 30_000, 280_000),
  rebootMs: among(0, 10_000, 90_000),
});

const workload = fc.record({
  replicas: among(1, 2, 3),
  /** What its PodDisruptionBudget allows, if it has one. */
  maxUnavailable: fc.oneof(among(undefined, 1), { arbitrary: rarely(fc.constant(0)), weight: 1 }),
  /** It has been crashing since before the release. */
  broken: rarely(fc.constant(true), 8),
  startMs: among(0, 5000),
  stopMs: among(0, 10_000),
});

const event = fc.record({
  kind: among(
    ...Object.entries(EVENT_WEIGHTS).flatMap(([kind, weight]) => Array<EventKind>(weight).fill(kind as EventKind)),
  ),
  /** Counted in the operator's writes since the last event, so that events fall where something is going on. */
  afterWrites: fc.oneof(fc.nat(3), fc.nat(24)),
  /** By default, the node that was last written about. */
  node: rarely(fc.nat(5)),
  ms: among(5, 500, 20_000, 3 * MINUTE, 25 * MINUTE),
  mishap: among(...MISHAPS),
  /** Chooses among the variants of the kind. */
  variant: fc.nat(119),
});

export const scenario = fc.record({
  seed: fc.noShrink(fc.nat()),
  // Most races need two nodes, and a history's cost grows with the square of their number.
  nodes: fc.oneof(
    { arbitrary: fc.array(node, { minLength: 1, maxLength: 3 }), weight: 5 },
    fc.array(node, { minLength: 4, maxLength: 5 }),
  ),
  workloads: fc.array(workload, { maxLength: 2 }),
  daemonSet: fc.boolean(),
  maxConcurrent: among(1, 1, 2, 3),
  releaseFault: rarely(among(...RELEASE_FAULTS), 5),
  policies: fc.array(fc.record({ name: among(...POLICY_NAMES), spec: policySpec }), { maxLength: 2 }),
  /** What `policy-set` stores. */
  laterPolicy: policySpec,
  events: fc.array(event, { maxLength: 10 }),
});

type ValueOf<A> = A extends fc.Arbitrary<infer T> ? T : never;
export type Scenario = ValueOf<typeof scenario>;
export type NodePlan = ValueOf<typeof node>;
export type WorkloadPlan = ValueOf<typeof workload>;
export type EventPlan = ValueOf<typeof event>;
