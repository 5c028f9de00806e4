import type { Purpose } from '@brupop/models/attempt';
import type { Expedite, Halt } from '@brupop/models/ledger';
import { nodeNameOf } from '@brupop/models/names';
import type { PolicyStatus } from '@brupop/models/policy-status';
import type { ReasonClass } from '@brupop/models/reasons';
import type { Shadow } from '@brupop/models/shadow';
import { expediteOf, pauseOf } from '../cluster/ledger.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { classOf, naturalOrder } from '../terminal/phrases.ts';

export interface NodeSummary {
  name: string;
  policy?: string;
  version?: string;
  target?: string;
  purpose?: Purpose;
  reason: string;
  class: ReasonClass;
  message?: string;
  slotSince?: string;
}

export type Phase = Exclude<NonNullable<PolicyStatus['phase']>, 'Invalid'> | 'NoNodes';

/** What `status -o json` prints. */
export interface Summary {
  phase: Phase;
  /** The versions that nodes are heading for, newest first. */
  targets: string[];
  total: number;
  upToDate: number;
  /** Nodes by running version, newest first. */
  versions: Record<string, number>;
  estimatedFinish?: string;
  nextOpening?: string;
  /** The leading controller's pod. Without one, everything else may be stale. */
  leader?: string;
  /** A watch has broken, and is being retried. */
  disconnected?: boolean;
  /** Why the whole cluster is paused. */
  paused?: string;
  expedite?: Expedite;
  halts: (Halt & { version: string })[];
  policies: (PolicyStatus & { name: string })[];
  nodes: NodeSummary[];
}

/** Upstream's shadows have no reason, nor have ours in their first moment. */
function standingOf({ spec, status }: Shadow): Pick<NodeSummary, 'reason' | 'class' | 'message'> {
  if (status?.reason) return { reason: status.reason, class: classOf(status.reason), message: status.message };
  if (!status?.current_version) return { reason: 'NotReported', class: 'waiting' };
  if (spec.state !== 'Idle') return { reason: spec.state, class: 'working' };
  return status.current_version === status.target_version
    ? { reason: 'UpToDate', class: 'done' }
    : { reason: 'Outdated', class: 'waiting' };
}

function summarizeNodes({ shadows, policies, ledger }: Snapshot): NodeSummary[] {
  const slots = new Map(Object.values(ledger?.data.slots ?? {}).map((slot) => [slot.node, slot]));
  const policyTargets = new Map(policies.map(({ metadata, status }) => [metadata.name, status?.version]));
  return shadows
    .map((shadow): NodeSummary => {
      const { spec, status } = shadow;
      const name = nodeNameOf(shadow.metadata.name);
      const standing = standingOf(shadow);
      const attempt = spec.attempt?.phase === 'Ended' ? undefined : spec.attempt;
      const planned = status?.policy ? policyTargets.get(status.policy) : status?.target_version;
      return {
        name,
        policy: status?.policy,
        version: status?.current_version,
        target:
          attempt?.version ??
          (standing.class === 'done' || standing.reason === 'Halted' || planned === status?.current_version
            ? undefined
            : planned),
        purpose: attempt?.purpose,
        ...standing,
        slotSince: slots.get(name)?.since,
      };
    })
    .sort((a, b) => naturalOrder(a.name, b.name));
}

function phaseOf(nodes: readonly NodeSummary[], paused: boolean, halted: boolean): Phase {
  const behind = nodes.filter((node) => node.class !== 'done');
  if (nodes.length === 0) return 'NoNodes';
  if (paused) return 'Paused';
  if (behind.some((node) => node.purpose === 'Rollback')) return 'RollingBack';
  if (behind.length === 0) return 'UpToDate';
  if (halted || behind.some((node) => node.reason === 'Halted')) return 'Halted';
  if (behind.some((node) => node.class === 'working')) return 'Updating';
  if (behind.every((node) => node.reason === 'Paused')) return 'Paused';
  // Nodes that only queue are between two updates, unless a slot holder is stuck.
  const queued = (node: NodeSummary): boolean => node.reason === 'WaitingForSlot' || node.reason === 'SlowStart';
  if (behind.some(queued)) {
    return behind.some((node) => node.slotSince && node.class !== 'waiting') ? 'Blocked' : 'Updating';
  }
  return behind.some((node) => node.class === 'waiting') ? 'Waiting' : 'Blocked';
}

const newestFirst = (a: string, b: string): number => naturalOrder(b, a);

export function summarize(snapshot: Snapshot, now: number): Summary {
  const nodes = summarizeNodes(snapshot);
  const policies = snapshot.policies
    .map(({ metadata, status }) => ({ name: metadata.name, ...status }))
    .sort((a, b) => naturalOrder(a.name, b.name));
  const paused = pauseOf(snapshot.ledger);
  const phase = phaseOf(
    nodes,
    paused !== undefined,
    policies.some((policy) => policy.phase === 'Halted'),
  );
  const versions = new Map<string, number>();
  for (const { version } of nodes) if (version) versions.set(version, (versions.get(version) ?? 0) + 1);
  const moving = phase === 'RollingBack' ? nodes.filter((node) => node.purpose === 'Rollback') : nodes;

  return {
    phase,
    targets: [...new Set(moving.flatMap((node) => node.target ?? []))].sort(newestFirst),
    total: nodes.length,
    upToDate: nodes.filter((node) => node.class === 'done').length,
    versions: Object.fromEntries([...versions].sort(([a], [b]) => newestFirst(a, b))),
    estimatedFinish: policies
      .flatMap((policy) => policy.estimatedFinish ?? [])
      .sort()
      .at(-1),
    nextOpening: policies
      .flatMap((policy) => (policy.phase === 'UpToDate' ? [] : (policy.nextOpening ?? [])))
      .sort()[0],
    leader: snapshot.leader,
    disconnected: snapshot.disconnected,
    paused,
    expedite: expediteOf(snapshot.ledger, now),
    halts: Object.entries(snapshot.ledger?.data.halts ?? {})
      // A halt that every node has left behind is of no more interest.
      .filter(
        ([version]) =>
          versions.size === 0 || [...versions.keys()].some((running) => newestFirst(running, version) >= 0),
      )
      .map(([version, halt]) => ({ version, ...halt }))
      .sort((a, b) => newestFirst(a.version, b.version)),
    policies,
    nodes,
  };
}
