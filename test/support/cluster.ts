import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { Cluster, type ClusterOptions } from './cluster-driver.ts';

export { isReady, type Node, type Pod, type Program } from '@brupop/sandbox/kubelet/objects';
export { BRUPOP, Cluster, type ClusterOptions, type WaitOptions } from './cluster-driver.ts';
export { barePod, workload, type WorkloadOptions } from './cluster-workloads.ts';

const HOOK_TIMEOUT_MS = 600_000;

/**
 * One sandbox for the enclosing file or `describe`, with the referee's verdict after each test. The programs come from
 * `dist`, so build first. BRUPOP_KEEP=1 keeps the folder with the logs.
 */
export function useCluster(options: ClusterOptions | (() => ClusterOptions | Promise<ClusterOptions>) = {}): Cluster {
  const cluster = new Cluster();
  beforeAll(async () => cluster.start(typeof options === 'function' ? await options() : options), HOOK_TIMEOUT_MS);
  afterEach(async () => expect(await cluster.violations()).toEqual([]));
  afterAll(() => cluster.stop(), HOOK_TIMEOUT_MS);
  return cluster;
}
