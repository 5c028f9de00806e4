import { setMaxListeners } from 'node:events';
import type { V1DaemonSet, V1Deployment } from '@kubernetes/client-node';
import { type Resource, Resources } from '@brupop/kube/paths';
import { Wakeup } from '@brupop/kube/wakeup';
import type { KubeObject, Stored } from '@brupop/kube/wire';
import { sleep } from '@brupop/runtime/clock';
import { SandboxError } from '../errors.ts';
import type { SandboxFiles } from '../files.ts';
import { type Connection, follow } from '../follow.ts';
import type { Kubelets } from '../kubelet/kubelets.ts';
import { programOf } from '../kubelet/objects.ts';
import type { PodWorker } from '../kubelet/pod-worker.ts';
import { logTail } from '../system/log-tail.ts';

type Shadow = KubeObject & { status?: { current_state?: string; host?: object } | null };

export interface ReadinessOptions {
  connection: Connection;
  namespace: string;
  kubelets: Kubelets;
  files: SandboxFiles;
  /** Pods from before the install, whose crashes say nothing about it. */
  earlierPods: ReadonlySet<string>;
}

const STARTS_OF_A_CRASH_LOOP = 4;
/** How long the operator may go without coming any closer to ready. */
const STALL_MS = 180_000;
const LEAST_INTERVAL_MS = 20;
const LONGEST_INTERVAL_MS = 500;

function deploymentIsReady({ metadata, spec, status = {} }: Stored<V1Deployment>): boolean {
  const counts = [status.replicas, status.updatedReplicas, status.readyReplicas];
  return status.observedGeneration === metadata.generation && counts.every((count) => (count ?? 0) === spec?.replicas);
}

function daemonSetIsReady({ metadata, status }: Stored<V1DaemonSet>): boolean {
  if (status === undefined || status.observedGeneration !== metadata.generation) return false;
  return [status.updatedNumberScheduled, status.numberReady].every(
    (count) => (count ?? 0) === status.desiredNumberScheduled,
  );
}

function refuseCrashLoop(pods: PodWorker[], { files, earlierPods }: ReadinessOptions): void {
  for (const { pod, state } of pods) {
    const { name, uid } = pod.metadata;
    if (earlierPods.has(uid) || state.running) continue;
    if (state.waiting.reason === 'CreateContainerConfigError') {
      throw new SandboxError(`The pod ${name} cannot start: ${state.waiting.message ?? ''}`);
    }
    if (state.starts >= STARTS_OF_A_CRASH_LOOP) {
      throw new SandboxError(
        `The pod ${name} keeps crashing. ${files.podLog(name)} ends: ${logTail(files.podLog(name), 1)}`,
      );
    }
  }
}

/** Resolves once the operator's workloads have rolled out and every agent has reported. */
export async function untilOperatorReady(options: ReadinessOptions): Promise<void> {
  const { connection, namespace, kubelets, files } = options;
  const done = new AbortController();
  setMaxListeners(0, done.signal);
  const stop = (): void => done.abort(connection.signal.reason);
  connection.signal.throwIfAborted();
  connection.signal.addEventListener('abort', stop);
  const wakeup = new Wakeup();
  const watch = <T extends KubeObject>(resource: Resource): ReturnType<typeof follow<T>> =>
    follow<T>(
      { ...connection, signal: done.signal },
      { resource, namespace, onChange: wakeup.call, onDelete: wakeup.call },
    );
  try {
    const [deployments, daemonSets, shadows] = await Promise.all([
      watch<Stored<V1Deployment>>(Resources.deployments),
      watch<Stored<V1DaemonSet>>(Resources.daemonSets),
      watch<Shadow>(Resources.shadows),
    ]);
    const hasReported = ({ node }: PodWorker): boolean => {
      const status = shadows.get(`brs-${node.name}`)?.status;
      return status?.host !== undefined && status.current_state !== undefined;
    };
    let closest = { pending: Infinity, since: Date.now() };
    for (;;) {
      const pods = [...kubelets.pods.values()].filter(({ pod }) => programOf(pod) !== undefined);
      const pending = [
        ...[...deployments.values()].filter((each) => !deploymentIsReady(each)).map(({ metadata }) => metadata.name),
        ...[...daemonSets.values()].filter((each) => !daemonSetIsReady(each)).map(({ metadata }) => metadata.name),
        ...pods
          .filter((each) => programOf(each.pod) === 'agent' && !hasReported(each))
          .map(({ node }) => `a report from ${node.name}`),
      ];
      if (pending.length === 0) return;
      refuseCrashLoop(pods, options);
      if (pending.length !== closest.pending) closest = { pending: pending.length, since: Date.now() };
      if (Date.now() - closest.since > STALL_MS) {
        throw new SandboxError(
          `The operator is not ready. Waiting for: ${pending.slice(0, 5).join(', ')}. See ${files.logs}.`,
        );
      }
      await sleep(LEAST_INTERVAL_MS + pods.length / 10, done.signal);
      await wakeup.sleep(LONGEST_INTERVAL_MS, done.signal);
      done.signal.throwIfAborted();
    }
  } finally {
    connection.signal.removeEventListener('abort', stop);
    done.abort();
  }
}
