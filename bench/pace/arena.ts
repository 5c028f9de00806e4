import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { HostRecord } from '@brupop/sandbox/host/host';
import type { NodeOptions } from '@brupop/sandbox/kubelet/kubelets';
import type { SandboxOptions } from '@brupop/sandbox/options';
import { Sandbox } from '@brupop/sandbox/sandbox';
import { workload, type WorkloadOptions } from '../../test/support/cluster-workloads.ts';
import { BRUPOP_TS, type Entrant } from './contender.ts';
import { Observer } from './observer.ts';

export const VERSION = '1.21.0';
export const PATIENCE_MS = 45 * 60_000;

export interface Course {
  /** The nodes to update. */
  nodes: NodeOptions[];
  /** The updater's own pods get a node that is not updated, which leaves the others empty. */
  spareNode?: NodeOptions;
  durations?: SandboxOptions['durations'];
  workloads?: WorkloadOptions[];
}

export interface Arena {
  sandbox: Sandbox;
  observer: Observer;
  pods: number;
  hostEvents: (event: HostRecord['event'], node?: string) => number[];
  /** Until every node serves on the new version and every pod is ready. Resolves to that time. */
  finished: () => Promise<number>;
}

/** Sets up a fresh cluster, releases VERSION, and lets `measure` watch. Our own runs also face the referee. */
export async function race<T>(entrant: Entrant, course: Course, measure: (arena: Arena) => Promise<T>): Promise<T> {
  const { nodes, spareNode, durations, workloads = [] } = course;
  const dir = await mkdtemp(join(tmpdir(), 'brupop-bench-'));
  await mkdir(join(dir, 'scratch'));
  const contender = entrant.create(join(dir, 'scratch'));
  const sandbox = await Sandbox.start({
    ...{ dir, durations, operator: false, referee: entrant === BRUPOP_TS, runner: contender.runner },
    nodes: spareNode ? [{ name: 'spare', labelled: false, ...spareNode }] : nodes,
  });
  let result: T;
  try {
    const observer = await Observer.start(sandbox);
    await contender.install(sandbox);
    for (const node of spareNode ? nodes : []) await sandbox.addNode(node);
    const pods = workloads.reduce((sum, { replicas = 1 }) => sum + replicas, 0);
    if (pods > 0) await sandbox.apply(workloads.flatMap((options, index) => workload(`app-${index}`, options)));
    await observer.until('the workloads', () => observer.readyPods === pods, PATIENCE_MS);

    await contender.release(sandbox, VERSION);
    result = await measure({
      ...{ sandbox, observer, pods },
      hostEvents: (event, node) =>
        sandbox.hostRecords.filter((it) => it.event === event && (node ?? it.node) === it.node).map(({ time }) => time),
      finished: () =>
        observer.until(
          'the rollout',
          () => observer.serving(VERSION) === nodes.length && observer.readyPods === pods,
          PATIENCE_MS,
        ),
    });
    const broken = (await sandbox.referee?.check()) ?? [];
    if (broken.length > 0) throw new Error(`A promise was broken: ${JSON.stringify(broken)}`);
  } finally {
    await sandbox.stop();
  }
  await rm(dir, { recursive: true });
  return result;
}
