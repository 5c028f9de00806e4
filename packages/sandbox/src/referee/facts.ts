/**
 * What the referee keeps of each kind of object. The names are spelled out here on purpose: the referee shares no
 * code with what it judges.
 */

export const GROUP = 'brupop.bottlerocket.aws';

/** The marks that are either on a Node or not, whoever put them there. */
export const MARKS = {
  cordon: 'unschedulable',
  loadBalancer: 'node.kubernetes.io/exclude-from-external-load-balancers',
  karpenter: 'karpenter.sh/do-not-disrupt',
  autoscaler: 'cluster-autoscaler.kubernetes.io/scale-down-disabled',
  taint: `${GROUP}/update-pending`,
} as const;
export type Mark = keyof typeof MARKS;

export interface NodeFacts {
  name: string;
  labelled: boolean;
  bootId: string;
  /** Being deleted, or tainted by somebody other than Kubernetes and us, as an autoscaler does. */
  departing: boolean;
  marks: Mark[];
  /** The marks that the operator's annotation calls its own. */
  recorded: Mark[];
  /** Those of them that it has taken over from upstream. */
  adopted: Mark[];
}

export interface PodFacts {
  name: string;
  node: string | undefined;
  /** A DaemonSet's, a mirror, finished, or the operator's own. */
  mayStay: boolean;
  toleratesCordon: boolean;
  crashing: boolean;
  /** A controller pod's MAX_CONCURRENT_UPDATE. */
  budgetSetting: string | undefined;
}

export interface AttemptFacts {
  id: string;
  version: string;
  bootId: string;
  policy: string;
  outcome: string | undefined;
  inherited: boolean;
}

export interface ShadowFacts {
  node: string;
  attempt: AttemptFacts | undefined;
  permit: { attempt: string; bootId: string } | undefined;
  /** The boot whose end the agent has announced. */
  rebooting: string | undefined;
  reportedBootId: string | undefined;
  /** The host would choose another version than it runs. */
  outdated: boolean;
  /** Only if a message comes with it. */
  reason: string | undefined;
  retry: boolean;
}

export interface PolicyFacts {
  name: string;
  maxUnavailable: string | undefined;
  choosesVersion: boolean;
}

export interface LedgerFacts {
  /** Node names. */
  slotHolders: string[];
  halted: string[];
  defaultBudget: number | undefined;
  expediteBudget: number | undefined;
  /** Somebody has asked for a resume or an expedite. */
  overridden: boolean;
}

export interface Facts {
  node: NodeFacts;
  pod: PodFacts;
  shadow: ShadowFacts;
  policy: PolicyFacts;
  ledger: LedgerFacts;
}
export type Kind = keyof Facts;

/** One write to etcd. Revisions order writes across all kinds, however late each watch delivers them. */
export interface ChangeOf<K extends Kind> {
  kind: K;
  revision: number;
  uid: string;
  before: Facts[K] | undefined;
  after: Facts[K] | undefined;
}
export type Change = { [K in Kind]: ChangeOf<K> }[Kind];

/** Revisions in which a watch lost events for good, as when the API server restarts. */
export interface Gap {
  after: number;
  through: number;
  /** By the clock. */
  endedAt: number;
}

export interface Violation {
  /** Its number in docs/promises.md. */
  promise: number;
  message: string;
}
