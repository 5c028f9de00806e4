import type { Attempt } from '@brupop/models/attempt';
import type { StoredHostFacts } from '@brupop/models/host';
import { type ControllerDefaults, Ledger, LEDGER_FORMAT, type Slot } from '@brupop/models/ledger';
import { Component, INTERFACE_VERSION, Label, shadowName } from '@brupop/models/names';
import type { Policy, PolicySpec } from '@brupop/models/policy';
import { timestamp } from '@brupop/models/primitives';
import type { Shadow, ShadowSpec, ShadowStatus } from '@brupop/models/shadow';
import type { BudgetView, Fleet, NodeView, PodView } from '@brupop/controller/fleet/fleet';
import { FleetState } from '@brupop/controller/fleet/state';
import { plan } from '@brupop/controller/plan/plan';
import type { Action, Plan } from '@brupop/controller/plan/types';
import { PLAIN_NODE, PLAIN_POD } from '../../support/views.ts';

export const NOW = Date.parse('2027-03-01T12:00:00Z');
export const [OLD, NEW] = ['1.20.0', '1.21.0'];
export const KIND = PLAIN_NODE.kind;
export const MINUTE = 60_000;

export function ago(ms: number): string {
  return timestamp(NOW - ms);
}

export interface NodeSetup {
  node?: Partial<NodeView>;
  host?: Partial<StoredHostFacts>;
  spec?: Partial<ShadowSpec>;
  status?: Partial<ShadowStatus>;
  attempt?: Partial<Attempt>;
  /** The ledger holds a slot for the attempt. */
  slot?: Partial<Slot>;
  annotations?: Record<string, string>;
  shadow?: false;
  agent?: false;
}

export function attemptId(name: string, number = 1): string {
  return `shadow${name}-${number}`;
}

/** A node that is staged, and has no slot. */
export const STAGED: NodeSetup = { host: { staged: NEW }, attempt: { phase: 'Staged' } };

/** A node that has a slot and our cordon, in the given phase. */
export function cordoned(name: string, attempt: Partial<Attempt>, more: NodeSetup = {}): NodeSetup {
  const id = attemptId(name);
  const marks = { attempt: id, boot_id: 'boot-1', version: NEW, cordon: 'ours' } as const;
  const permit = { attempt: id, node_uid: `uid-${name}`, boot_id: 'boot-1', resend_after_ms: 0 };
  const times = { started: ago(3000), slot: ago(2000), cordoned: ago(2000), ...attempt.times };
  return {
    slot: {},
    ...more,
    host: { staged: NEW, ...more.host },
    node: { unschedulable: true, marks, ...more.node },
    spec: { permit: attempt.phase === 'Rebooting' ? permit : undefined, ...more.spec },
    attempt: { ...attempt, times },
  };
}

/** A fleet for the planner's tests: every node runs OLD, has a ready agent and is offered NEW, unless told otherwise. */
export class Scene {
  readonly state = new FleetState();
  readonly ledger = Ledger.parse({ format: LEDGER_FORMAT });
  readonly annotations: Record<string, string> = {};
  readonly policies: Policy[] = [];
  readonly defaults: ControllerDefaults = {
    max_concurrent: 1,
    load_balancer_wait_ms: 0,
    hook_namespaces: [],
    timeouts: {},
  };
  readonly operator: Fleet['operator'] = { upSince: 0 };

  constructor(nodes: Record<string, NodeSetup>) {
    for (const [name, setup] of Object.entries(nodes)) this.#add(name, setup);
    this.pod('apiserver', 'elsewhere', { component: Component.apiserver });
  }

  pod(name: string, node: string, more: Partial<PodView> = {}): this {
    this.state.podChanged(undefined, {
      namespace: 'default',
      name,
      uid: `uid-${name}`,
      resourceVersion: '1',
      node,
      createdAt: 0,
      labels: { app: 'web' },
      owner: { kind: 'ReplicaSet', name: 'web', uid: 'web' },
      ...PLAIN_POD,
      readySince: 0,
      container: '',
      requests: { cpuMillis: 0, memoryBytes: 0 },
      ...(more.component && { owner: undefined, labels: {} }),
      ...more,
    });
    return this;
  }

  budget(more: Partial<BudgetView> = {}): this {
    const selector = { matchLabels: { app: 'web' } };
    this.state.budgetChanged(undefined, {
      namespace: 'default',
      name: 'web',
      resourceVersion: '1',
      selector,
      disruptionsAllowed: 0,
      evictsUnready: false,
      ...more,
    });
    return this;
  }

  policy(spec: PolicySpec, name = 'default'): this {
    this.policies.push({ metadata: { name, uid: name, resourceVersion: '1', generation: 1 }, spec });
    return this;
  }

  get fleet(): Fleet {
    const ledger = { resourceVersion: '1', annotations: this.annotations, data: this.ledger };
    return this.state.fleet(ledger, this.defaults, this.operator);
  }

  plan(now = NOW): Outcome {
    return new Outcome(plan(this.fleet, this.policies, now), this.ledger);
  }

  #add(name: string, setup: NodeSetup): void {
    const node: NodeView = {
      name,
      uid: `uid-${name}`,
      resourceVersion: '1',
      createdAt: 0,
      ...PLAIN_NODE,
      labels: { [Label.interfaceVersion]: INTERFACE_VERSION },
      readySince: 0,
      bootId: 'boot-1',
      version: OLD,
      allocatable: { cpuMillis: 2000, memoryBytes: 2 ** 32 },
      ...setup.node,
    };
    this.state.nodeChanged(undefined, node);
    if (setup.agent !== false)
      this.pod(`agent-${name}`, name, {
        component: Component.agent,
        owner: { kind: 'DaemonSet', name: 'agent', uid: 'agent' },
      });

    const common = {
      boot_id: 'boot-1',
      version: NEW,
      from_version: OLD,
      policy: 'default',
      purpose: 'Update',
    } as const;
    if (setup.slot)
      this.ledger.slots[node.uid] = {
        ...common,
        node: name,
        attempt: attemptId(name),
        kind: KIND,
        since: ago(2000),
        ...setup.slot,
      };
    if (setup.shadow === false) return;
    const attempt =
      setup.attempt &&
      ({
        ...common,
        id: attemptId(name),
        number: 1,
        phase: 'Staging',
        times: { started: ago(3000) },
        failures: 0,
        ...setup.attempt,
      } satisfies Attempt);
    const host: StoredHostFacts = {
      protocol: 1,
      sequence: 1,
      boot_id: node.bootId,
      variant: 'aws-k8s-1.30',
      arch: 'x86_64',
      offered: [NEW, OLD],
      settings: { version_lock: 'latest', ignore_waves: false },
      ...setup.host,
    };
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name, uid: node.uid }];
    const shadow: Shadow = {
      metadata: {
        name: shadowName(name),
        uid: `shadow${name}`,
        resourceVersion: '1',
        ownerReferences,
        annotations: setup.annotations,
      },
      spec: { state: 'Idle', attempt, ...setup.spec },
      status: { current_version: node.version, target_version: NEW, host, ...setup.status },
    };
    this.state.shadowChanged(undefined, shadow);
  }
}

export class Outcome {
  readonly plan: Plan;
  /** As the plan would leave it. */
  readonly ledger: Ledger;

  constructor(decided: Plan, before: Ledger) {
    this.plan = decided;
    this.ledger = decided.ledger?.data ?? before;
  }

  action<Kind extends Action['kind']>(node: string, kind: Kind): Extract<Action, { kind: Kind }> | undefined {
    const actions = this.plan.steps.find((step) => step.node === node)?.actions ?? [];
    return actions.find((action): action is Extract<Action, { kind: Kind }> => action.kind === kind);
  }

  attempt(node: string): Attempt | undefined {
    return this.action(node, 'writeSpec')?.spec.attempt;
  }

  reason(node: string): string | undefined {
    return this.plan.verdicts.get(node)?.reasons[0].reason;
  }

  evicted(node: string): string[] {
    return this.action(node, 'evict')?.evictions.map(({ pod }) => pod.name) ?? [];
  }

  uncordons(node: string): boolean {
    return this.action(node, 'patchNode')?.patch.spec?.unschedulable === null;
  }

  get holders(): string[] {
    return Object.values(this.ledger.slots).map(({ node }) => node);
  }
}
