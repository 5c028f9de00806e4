import type { ControllerDefaults, Ledger } from '@brupop/models/ledger';
import type { Marks } from '@brupop/models/marks';
import type { LabelSelector, Labels } from '@brupop/models/selector';
import type { Shadow } from '@brupop/models/shadow';

// The planner's input. Times are epoch milliseconds. No view or array is ever changed in place, because the planner
// remembers what it has worked out by object identity.

export interface Taint {
  key: string;
  value?: string;
  effect: string;
  timeAdded?: string;
}

export interface Resources {
  cpuMillis: number;
  memoryBytes: number;
}

export interface NodeView {
  name: string;
  uid: string;
  resourceVersion: string;
  createdAt: number;
  deleting: boolean;
  labels: Labels;
  /** Only those that the planner reads or writes. */
  annotations: Labels;
  /** Parsed from our annotation. */
  marks?: Marks;
  providerId?: string;
  unschedulable: boolean;
  /** Kubernetes' field ownership says that the cordon was set by somebody other than this operator. */
  cordonedByOther: boolean;
  taints: readonly Taint[];
  ready: boolean;
  /** When `ready` last changed. */
  readySince: number;
  bootId: string;
  /** From `nodeInfo.osImage`; absent on anything but Bottlerocket. */
  version?: string;
  /** Variant and architecture, such as `aws-k8s-1.30/amd64`. */
  kind: string;
  allocatable: Resources;
}

/** The kubelet, too, forgets a container's crashes once it has run this long. */
export const STABLE_RUN_MS = 10 * 60_000;

export interface PodView {
  namespace: string;
  name: string;
  uid: string;
  resourceVersion: string;
  /** Empty until it is scheduled. */
  node: string;
  createdAt: number;
  labels: Labels;
  owner?: { kind: string; name: string; uid: string };
  /** One of ours: its component label. */
  component?: string;
  phase: string;
  ready: boolean;
  /** When `ready` last changed. */
  readySince: number;
  terminating: boolean;
  /** The scheduler has found no node for it. */
  unschedulable: boolean;
  mirror: boolean;
  critical: boolean;
  toleratesCordon: boolean;
  /** The annotation that protects it, and until when if it names a duration. */
  doNotDisrupt?: { annotation: string; until?: number };
  /** A container is in CrashLoopBackOff, or has just failed again. */
  crashing: boolean;
  /** When a container last failed soon after its start, if its previous run ended so. */
  crashedAt?: number;
  /** Of the container that has restarted most. */
  restarts: number;
  /** The ID of its first container; empty if none has started. */
  container: string;
  claims: number;
  requests: Resources;
}

export interface BudgetView {
  namespace: string;
  name: string;
  resourceVersion: string;
  /** Absent matches no pod. */
  selector?: LabelSelector;
  disruptionsAllowed: number;
  /** The API server would let a running but unready pod go. */
  evictsUnready: boolean;
}

export interface AttachmentView {
  name: string;
  resourceVersion: string;
  node: string;
  volume?: string;
}

export interface JobView {
  namespace: string;
  name: string;
  resourceVersion: string;
  state: 'Running' | 'Succeeded' | 'Failed';
  message?: string;
}

export interface LedgerView {
  resourceVersion: string;
  annotations: Labels;
  data: Ledger;
}

/** Objects grouped by a key. A group is a new array after each change to it. */
export interface Groups<T> {
  get: (key: string) => readonly T[];
}

/** The last answer to an eviction. Lost on a restart, which only costs one more request. */
export interface EvictionAnswer {
  at: number;
  /** accepted: also 404 and a UID conflict. Only the pod's disappearance counts as gone. */
  result: 'accepted' | 'budget' | 'error';
  message: string;
  tries: number;
  /** The earliest time for another try, unless the pod's budget changes. */
  retryAt: number;
  /** The resourceVersion of the pod's budget as known when asking. */
  budgetVersion?: string;
  attempt: string;
  owner?: string;
  /** The pod had arrived after the drain began. */
  late: boolean;
}

export interface GateAnswer {
  /** When the question was sent. */
  askedAt: number;
  state: 'open' | 'firing' | 'unanswered';
  detail: string;
}

export interface Fleet {
  /** Every Node, labelled or not, by name. */
  nodes: ReadonlyMap<string, NodeView>;
  /** The last state of the Nodes that this controller has lately seen being deleted, by UID. */
  departed: ReadonlyMap<string, NodeView>;
  /** By node name. */
  shadows: ReadonlyMap<string, Shadow>;
  /** Finished pods are in no group. */
  podsByNode: Groups<PodView>;
  podsByOwner: Groups<PodView>;
  /** Our controller and apiserver pods, by component label. */
  podsByComponent: Groups<PodView>;
  crashingPods: readonly PodView[];
  budgetsByNamespace: Groups<BudgetView>;
  attachmentsByNode: Groups<AttachmentView>;
  /** By `namespace/name`. */
  jobs: ReadonlyMap<string, JobView>;
  ledger: LedgerView;
  defaults: ControllerDefaults;
  /** By pod UID. */
  evictions: ReadonlyMap<string, EvictionAnswer>;
  /** By gateKey(). */
  gates: ReadonlyMap<string, GateAnswer>;
  /** Why the Job of a hook could not be created, by `namespace/name`. */
  jobErrors: ReadonlyMap<string, string>;
  operator: {
    /** The name of the leading pod. */
    leader?: string;
    /** Since when this controller has led with an unbroken view of the cluster. */
    upSince: number;
    /** Set while the CRDs are older than the controller. */
    crdsOutdated?: string;
  };
}
