import type { PodView } from '@brupop/controller/fleet/fleet';
import { addPod, NAMESPACE, SPARE_NODE } from './objects.ts';
import type { WorkloadPlan } from './scenario.ts';
import type { Stage } from './stage.ts';

const CRASH_LOOP_MS = 30_000;

/** The kubelet's part: starts the pod's container, which then runs or crash-loops. */
export function startContainer({ cluster, timeline }: Stage, uid: string, crashes: boolean): void {
  const container = cluster.newUid();
  const state = { ready: !crashes, crashing: crashes, restarts: Number(crashes), phase: 'Running', container };
  cluster.update('pod', uid, { ...state, readySince: timeline.now() }, 'kubernetes');
  if (!crashes) return;
  timeline.after(CRASH_LOOP_MS, () => {
    if (cluster.tables.pod.get(uid)?.container === container) cluster.update('pod', uid, { restarts: 3 }, 'kubernetes');
  });
}

/** One ReplicaSet with its PodDisruptionBudget, and the scheduler's and the eviction API's part in it. */
export class Workload {
  readonly name: string;
  readonly plan: WorkloadPlan;
  readonly #stage: Stage;
  readonly #crashesOn: (node: string) => boolean;
  #maxUnavailable: number | undefined;

  constructor(stage: Stage, name: string, plan: WorkloadPlan, crashesOn: (node: string) => boolean) {
    this.#stage = stage;
    this.name = name;
    this.plan = plan;
    this.#crashesOn = crashesOn;
    for (let replica = 0; replica < plan.replicas; replica++) this.#addReplica(0);
    this.setBudget(plan.maxUnavailable);
    stage.cluster.watchers.add(({ kind, before, after }) => {
      if (kind !== 'pod' || (after ?? before)?.owner?.uid !== name) return;
      if (before && !before.terminating && after?.terminating !== false) {
        stage.timeline.after(3, () => this.#addReplica(plan.startMs));
      }
      // The budget's status trails the pods, as it does in a real cluster.
      if (this.#maxUnavailable !== undefined) stage.timeline.after(2, () => this.#publishBudget());
    });
  }

  get pods(): PodView[] {
    return this.#stage.cluster.pods(({ owner }) => owner?.uid === this.name);
  }

  /** No eviction of its pods will ever be allowed. */
  get immovable(): boolean {
    return this.#maxUnavailable === 0 || (this.#maxUnavailable !== undefined && this.plan.broken === true);
  }

  setBudget(maxUnavailable: number | undefined): void {
    this.#maxUnavailable = maxUnavailable;
    this.#publishBudget();
  }

  /** Whether the budget let it go. */
  evict(pod: PodView): boolean {
    if (pod.terminating) return true;
    const { allowed, evictsUnready } = this.#allowance();
    if (pod.phase !== 'Pending' && allowed === 0 && (pod.ready || !evictsUnready)) return false;
    const { cluster, timeline } = this.#stage;
    cluster.update('pod', pod.uid, { terminating: true }, 'controller');
    timeline.after(this.plan.stopMs + 1, () => cluster.delete('pod', pod.uid, 'kubernetes'));
    return true;
  }

  #allowance() {
    if (this.#maxUnavailable === undefined) return { allowed: Infinity, evictsUnready: true };
    const healthy = this.pods.filter(({ ready, terminating }) => ready && !terminating).length;
    const spare = healthy - (this.plan.replicas - this.#maxUnavailable);
    return { allowed: Math.max(0, spare), evictsUnready: spare >= 0 };
  }

  #publishBudget(): void {
    const { name } = this;
    const { cluster } = this.#stage;
    if (this.#maxUnavailable === undefined) {
      cluster.delete('budget', name, 'admin');
      return;
    }
    const { allowed, evictsUnready } = this.#allowance();
    const stored = cluster.tables.budget.get(name);
    if (stored?.disruptionsAllowed === allowed && stored.evictsUnready === evictsUnready) return;
    const identity = { namespace: NAMESPACE, name, resourceVersion: '', selector: { matchLabels: { app: name } } };
    cluster.put('budget', name, { ...identity, disruptionsAllowed: allowed, evictsUnready }, 'kubernetes');
  }

  #addReplica(startMs: number): void {
    const { name } = this;
    const stage = this.#stage;
    const open = [...stage.cluster.tables.node.values()].filter(
      (node) => node.ready && !node.unschedulable && node.name !== SPARE_NODE,
    );
    const untainted = open.filter(({ taints }) => taints.length === 0);
    const node = (stage.pick(untainted) ?? stage.pick(open))?.name ?? SPARE_NODE;
    const owner = { kind: 'ReplicaSet', name, uid: name };
    const uid = addPod(stage, name, node, { owner, ready: false, phase: 'Pending', container: '' });
    const start = () => {
      if (stage.cluster.tables.node.get(node)?.ready)
        startContainer(stage, uid, this.plan.broken ?? this.#crashesOn(node));
    };
    if (startMs === 0) start();
    else stage.timeline.after(startMs, start);
  }
}
