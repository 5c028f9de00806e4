import { objectPath, Resources } from '@brupop/kube/paths';
import { Annotation, DEFAULT_POLICY, LEDGER_NAME } from '@brupop/models/names';
import type { Call } from '@brupop/sandbox/faults/call';
import { FaultProxy } from '@brupop/sandbox/faults/proxy';
import type { Cluster, ClusterOptions } from '../support/cluster-driver.ts';
import { isCrashPoint, Points } from './points.ts';

export const LEASE_MS = 4000;

/** Newer than any real release and denied by the policy, so that agents have to pin the one that is wanted. */
const DECOY = '9.0.0';

/** A cluster whose operator talks only through the fault proxy, and the rollouts that are run on it. */
export class Arena {
  readonly cluster: Cluster;
  readonly proxy: FaultProxy;
  readonly points = new Points();
  #releases = 0;
  #restart: Promise<void> | undefined;

  constructor(cluster: Cluster) {
    this.cluster = cluster;
    this.proxy = new FaultProxy(() => cluster.sandbox);
    this.proxy.on('call', (call) => this.points.of(call));
  }

  /** Only waits are shortened. Deadlines keep their defaults, so no fault is papered over by one running out. */
  options(nodes: number): ClusterOptions {
    return {
      nodes,
      beforeStart: this.proxy.beforeStart,
      values: {
        replicas: { controller: 2, apiserver: 2 },
        lease_duration: `${LEASE_MS / 1000}s`,
        timeouts: { backoff: '250ms', maxBackoff: '2s', resendReboot: '3s', outage: '5s' },
      },
    };
  }

  async prepare(): Promise<void> {
    const { cluster } = this;
    await cluster.deploy('web', { replicas: cluster.nodes().length * 2, budget: { maxUnavailable: 2 } });
    await cluster.deploy('logs', { kind: 'DaemonSet' });
    const spec = { version: { deny: [DECOY] } };
    await cluster.client.patch(objectPath(Resources.policies, DEFAULT_POLICY), { spec });
  }

  /**
   * Updates every node to a new release, and returns the promises that were broken. `calmDown` ends the faults before
   * the outcome is judged. Throws if the fleet does not converge.
   */
  async rollOut(pinned: boolean, calmDown?: () => Promise<unknown>): Promise<string[]> {
    const { cluster } = this;
    const version = `1.${21 + this.#releases++}.0`;
    if (pinned) cluster.release(DECOY);
    cluster.release(version);
    try {
      await cluster.waitForVersion(version);
    } finally {
      await calmDown?.();
      cluster.sandbox.repository.withdraw(DECOY);
    }
    await cluster.waitFor('the fleet to be at rest', () => this.#isAtRest());

    const problems = (await cluster.sandbox.referee!.checkSettled()).map(({ message }) => message);
    for (const node of cluster.labelledNodes()) {
      const boots = new Set(cluster.hostEvents({ node, event: 'reboot', into: version }).map(({ bootId }) => bootId));
      if (boots.size > 1) problems.push(`${node} was rebooted ${boots.size} times.`);
      if (cluster.host(node).version !== version) problems.push(`${node} runs ${cluster.host(node).version}.`);
    }
    const counted = cluster.ledger()?.releases[version]?.recent.length ?? 0;
    if (counted > cluster.nodes().length) problems.push(`The ledger counts ${counted} reboots into ${version}.`);
    return problems;
  }

  /** The crash points that a rollout with no faults passes. */
  async record(pinned: boolean): Promise<Set<string>> {
    const passed = new Set<string>();
    const note = (call: Call) => isCrashPoint(call) && passed.add(this.points.of(call));
    this.proxy.on('call', note);
    const problems = await this.rollOut(pinned);
    this.proxy.off('call', note);
    if (problems.length > 0) throw new Error(problems.join('\n'));
    return passed;
  }

  /** Faults that ask at the same time share one restart. */
  restartApiServer(): Promise<void> {
    return (this.#restart ??= this.cluster.sandbox.restartApiServer().finally(() => (this.#restart = undefined)));
  }

  async setPaused(paused: boolean): Promise<void> {
    const { cluster } = this;
    const path = objectPath(Resources.configMaps, LEDGER_NAME, cluster.namespace);
    const metadata = { annotations: { [Annotation.paused]: paused ? 'chaos' : null } };
    await cluster.waitFor('the ledger to take the annotation', () => cluster.client.patch(path, { metadata }));
  }

  #isAtRest(): boolean {
    const { cluster } = this;
    const isUntouched = (node: string) => {
      const { isUp, disk, settings } = cluster.host(node);
      const isUpToDate = cluster.shadow(node)?.status?.reason === 'UpToDate';
      return isUpToDate && isUp && !disk.armed && settings.committed['version-lock'] === 'latest';
    };
    const slots = Object.keys(cluster.ledger()?.slots ?? {});
    return slots.length === 0 && cluster.cordonedNodes().length === 0 && cluster.labelledNodes().every(isUntouched);
  }
}
