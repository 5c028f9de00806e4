import type { HookName, HookSource, Purpose } from '@brupop/models/attempt';
import type { Ledger } from '@brupop/models/ledger';
import type { PolicyStatus } from '@brupop/models/policy-status';
import type { Explanation } from '@brupop/models/reasons';
import type { AttemptRecord } from '@brupop/models/record';
import type { ControllerStatus, Shadow, ShadowSpec, State } from '@brupop/models/shadow';
import type { BudgetView, LedgerView, NodeView, PodView, Taint } from '../fleet/fleet.ts';
import type { Gate } from '../policy/rules.ts';

/** A merge patch for a Node. It names the resourceVersion that it was decided on. */
export interface NodePatch {
  metadata: {
    resourceVersion: string;
    annotations: Record<string, string | null>;
    labels?: Record<string, string | null>;
  };
  spec?: { unschedulable?: true | null; taints?: Taint[] };
}

export interface Eviction {
  pod: PodView;
  budget?: BudgetView;
  late: boolean;
}

export interface HookRun {
  hook: HookName;
  source: HookSource;
  /** The Job's name. It is the same for each try within an attempt, so the Job is made once. */
  job: string;
  node: string;
  fromVersion: string;
  toVersion: string;
  /** After this the hook has failed, and its Job should stop. */
  timeoutMs: number;
}

export type Action =
  | { kind: 'createShadow'; node: NodeView }
  /** Make the Node the owner of a shadow that has none. */
  | { kind: 'ownShadow'; node: NodeView; shadow: Shadow }
  /** Conditional on the shadow's UID and resourceVersion. */
  | { kind: 'deleteShadow'; shadow: Shadow }
  /** Conditional on the shadow's resourceVersion. */
  | { kind: 'writeSpec'; shadow: Shadow; spec: ShadowSpec; clearRetry?: boolean }
  /** Like writeSpec, but only if `mayPermit` holds for the Node, its pods and the ledger, read afresh. */
  | { kind: 'permit'; shadow: Shadow; spec: ShadowSpec }
  /** Conditional on the shadow's UID alone: status is derived, so a stale write is put right by the next plan. */
  | { kind: 'writeStatus'; shadow: Shadow; status: ControllerStatus }
  /** With `ifShadow`, only if a fresh read shows that shadow unchanged. */
  | { kind: 'patchNode'; node: NodeView; patch: NodePatch; ifShadow?: Shadow }
  | { kind: 'evict'; attempt: string; evictions: Eviction[] }
  | { kind: 'runHook'; run: HookRun }
  /** Adding a record twice leaves one. */
  | { kind: 'record'; record: AttemptRecord };

/** Actions for one node, to be done in order. The first that fails ends the step. */
export interface Step {
  node: string;
  /** The node holds a slot or is about to, so its step goes before the bookkeeping of others. */
  urgent: boolean;
  /** When it took its slot. With more work than the API server takes, the longest disruption is ended first. */
  slotSince?: number;
  actions: Action[];
}

/** A compare-and-swap on the ledger. */
export interface LedgerWrite {
  before: LedgerView;
  data: Ledger;
  /** Annotations that have been dealt with, to be removed in the same write. */
  consumed: string[];
  /** Nodes whose slot is freed. Each is read afresh first, and `mayFreeSlot` must hold. */
  freed: { name: string; uid: string; vanished: boolean }[];
  /** Shadows whose attempt is given a slot without asking. Each is read afresh first, and must be unchanged. */
  adopted: Shadow[];
  /** Attempts whose Node has gone, to be recorded first. */
  records: AttemptRecord[];
}

/** Where one labelled node stands. */
export interface Verdict {
  node: NodeView;
  policy: string;
  state: State;
  /** The running version, if known. */
  current?: string;
  /** The version that the node is heading for, even if something holds it back. */
  target?: string;
  purpose?: Purpose;
  /** Never empty. The first is the one in the shadow's status; the rest would hold the node back next. */
  reasons: [Explanation, ...Explanation[]];
  /** When it took its slot, if it holds one. */
  slotSince?: number;
  /** When it was first offered something newer than it runs, if it is not up to date. */
  outdatedSince?: number;
}

export interface PolicyVerdict {
  name: string;
  status: PolicyStatus;
  /** The stored status differs. */
  changed: boolean;
  /** How many of its nodes may be disrupted at once. */
  budget: number;
}

export interface Plan {
  steps: Step[];
  ledger?: LedgerWrite;
  /** Prometheus queries that need a fresh answer. */
  gates: Gate[];
  /** The leader's own node is about to be drained, and a standby is ready elsewhere. */
  handOver: boolean;
  /** No policy named `default` is stored. */
  createDefaultPolicy: boolean;
  /** By node name. */
  verdicts: Map<string, Verdict>;
  policies: PolicyVerdict[];
  /** Names of the nodes that have a version to go to and no slot, in the order in which they would go. */
  queue: string[];
  /** When the plan would change with no event, in epoch milliseconds. */
  wakeAt?: number;
}
