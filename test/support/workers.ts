import { objectPath, Resources } from '@brupop/kube/paths';
import type { KubeObject } from '@brupop/kube/wire';
import { Annotation, GROUP, LEDGER_NAME, shadowName } from '@brupop/models/names';
import type { ReleaseFault } from '@brupop/sandbox/host/faults';
import { PodAnnotation } from '@brupop/sandbox/kubelet/annotations';
import { afterEach, beforeEach } from '@jest/globals';
import { type Cluster, type ClusterOptions, type Pod, useCluster, type WorkloadOptions } from './cluster.ts';

const STALLED_AFTER_MS = 120_000;
const OPERATOR_ONLY = { key: 'operator', value: 'only', effect: 'NoSchedule' };
const PLACEMENT = { nodeSelector: { operator: 'only' }, tolerations: [OPERATOR_ONLY] };

/**
 * A sandbox for a series of scenarios. `node-1` to `node-N` update in that order unless something intervenes, and the
 * operator runs undisturbed on one more node. What a test adds through this object is removed after it.
 */
export function useWorkers(count: number, options: ClusterOptions = {}): Workers {
  const workers = Array.from({ length: count }, (_, index) => ({
    annotations: { [Annotation.priority]: String(count - index) },
    allocatable: { cpu: '4' },
    settings: { seed: index },
  }));
  const own = { labelled: false, labels: { operator: 'only' }, taints: [OPERATOR_ONLY], allocatable: { cpu: '1' } };
  const values = { placement: { controller: PLACEMENT, apiserver: PLACEMENT }, ...options.values };
  const scenario = new Workers(useCluster({ nodeGraceMs: 500, ...options, nodes: [...workers, own], values }));
  // A wait that ran out leaves the cluster in no known state, and every later test would run out of time as well.
  let began = 0;
  let stalled = false;
  beforeEach(() => {
    if (stalled) throw new Error('Not run, because an earlier test in this file stalled.');
    began = Date.now();
  });
  afterEach(() => {
    stalled ||= Date.now() - began > STALLED_AFTER_MS;
    return scenario.tidy();
  });
  return scenario;
}

export class Workers {
  #minor = 20;
  #undo: (() => unknown)[] = [];

  constructor(readonly cluster: Cluster) {}

  /** Runs after the test, unless the returned function has been called before. */
  later(undo: () => unknown): () => Promise<void> {
    let done = false;
    const once = async () => {
      if (done) return;
      done = true;
      await undo();
    };
    this.#undo.push(once);
    return once;
  }

  async tidy(): Promise<void> {
    for (const undo of this.#undo.splice(0).reverse()) await undo();
  }

  /** Publishes the next version. Hosts notice it one by one. */
  release(fault?: ReleaseFault): string {
    const version = `1.${++this.#minor}.0`;
    this.cluster.release(version, { fault });
    return version;
  }

  /** The same, but nothing starts until every host has noticed, so that the order is the planner's. */
  async releaseToAll(fault?: ReleaseFault): Promise<string> {
    const resume = await this.pause('until every host has checked');
    const version = this.release(fault);
    await this.cluster.waitFor(`every host to be offered ${version}`, () =>
      this.cluster.labelledNodes().every((node) => {
        const { status } = this.cluster.shadow(node)!;
        return status!.host!.offered!.includes(version) && status!.reason !== 'UpToDate';
      }),
    );
    await resume();
    return version;
  }

  async pause(reason: string): Promise<() => Promise<void>> {
    await this.annotateLedger(Annotation.paused, reason);
    return this.later(() => this.annotateLedger(Annotation.paused, null));
  }

  async annotateLedger(key: string, value: string | null): Promise<void> {
    const path = objectPath(Resources.configMaps, LEDGER_NAME, this.cluster.namespace);
    await this.cluster.client.patch(path, { metadata: { annotations: { [key]: value } } });
  }

  async retry(node: string): Promise<void> {
    const path = objectPath(Resources.shadows, shadowName(node), this.cluster.namespace);
    await this.cluster.client.patch(path, { metadata: { annotations: { [Annotation.retry]: 'now' } } });
  }

  /** Returns how to delete it early. */
  async deploy(name: string, options: WorkloadOptions = {}): Promise<() => Promise<void>> {
    const objects = await this.cluster.deploy(name, options);
    return this.later(() => this.cluster.delete(objects));
  }

  async add(...objects: object[]): Promise<() => Promise<void>> {
    await this.cluster.apply(objects);
    return this.later(() => this.cluster.delete(objects));
  }

  /** A policy for one node, or for all. A short deadline on one node cannot trip up the others on a busy machine. */
  async policy(spec: object, node?: string): Promise<() => Promise<void>> {
    const { cluster } = this;
    const nodeSelector = { matchLabels: node ? { 'kubernetes.io/hostname': node } : {} };
    const [name, kind] = [node ?? 'all', 'BottlerocketUpdatePolicy'];
    const remove = await this.add({
      apiVersion: `${GROUP}/v1`,
      kind,
      metadata: { name },
      spec: { nodeSelector, ...spec },
    });
    const nodes = node ? [node] : cluster.labelledNodes();
    const follow = () => nodes.filter((each) => cluster.shadow(each)?.status?.policy === name).length;
    await cluster.waitFor(`the nodes to follow policy ${name}`, () => follow() === nodes.length);
    return this.later(async () => {
      await remove();
      await cluster.waitFor(`the nodes to leave policy ${name}`, () => follow() === 0);
    });
  }

  /** Puts a pod on the node that, once evicted, goes on terminating until `letGo`. */
  async slowPod(node: string) {
    const { cluster } = this;
    const app = `slow-${node}`;
    await this.deploy(app, { nodes: [node], spec: { terminationGracePeriodSeconds: 3600 } });
    const pod = cluster.pods({ app })[0]!;
    await this.annotatePod(pod, PodAnnotation.stop, 'never');
    const current = () => cluster.pods({ app }).find(({ metadata }) => metadata.uid === pod.metadata.uid);
    return {
      pod,
      evicted: () => cluster.waitFor(`${app} to be evicted`, () => current()?.metadata.deletionTimestamp),
      letGo: this.later(() => current() && this.annotatePod(pod, PodAnnotation.stop, '0s')),
    };
  }

  async annotatePod({ metadata }: Pod, key: string, value: string | null): Promise<void> {
    const path = objectPath(Resources.pods, metadata.name, metadata.namespace);
    await this.cluster.client.patch(path, { metadata: { annotations: { [key]: value } } });
  }

  /** Makes the API server answer 403 to the operator's writes that fail `allowed`. `probe` must be such a write. */
  async forbid(rule: { resource: string; operation: string; allowed: string }, probe: () => Promise<unknown>) {
    const { cluster } = this;
    const [apiVersion, metadata] = ['admissionregistration.k8s.io/v1', { name: 'forbid' }];
    const resourceRules = [
      { apiGroups: [''], apiVersions: ['*'], resources: [rule.resource], operations: [rule.operation] },
    ];
    const validations = [{ expression: rule.allowed, reason: 'Forbidden', message: 'not on my watch' }];
    await cluster.apply(
      {
        apiVersion,
        kind: 'ValidatingAdmissionPolicy',
        metadata,
        spec: { matchConstraints: { resourceRules }, validations },
      },
      {
        apiVersion,
        kind: 'ValidatingAdmissionPolicyBinding',
        metadata,
        spec: { policyName: 'forbid', validationActions: ['Deny'] },
      },
    );
    const isForbidden = () =>
      probe().then(
        () => false,
        (error: unknown) => String(error).includes('not on my watch'),
      );
    await cluster.waitFor('the rule to apply', isForbidden);
    return this.later(async () => {
      await cluster.kubectl('delete', 'validatingadmissionpolicybinding', 'forbid');
      await cluster.waitFor('the rule to end', async () => !(await isForbidden()));
    });
  }

  /**
   * The etcd revision at which `look` first finds an object. Revisions order writes of all kinds, however late each
   * watch delivers them.
   */
  revisionOf(look: () => KubeObject | false | undefined): () => number {
    let revision = NaN;
    const stop = this.cluster.onChange(() => {
      const found = Number.isNaN(revision) && look();
      if (found) revision = Number(found.metadata.resourceVersion);
    });
    this.later(stop);
    return () => revision;
  }

  /** The nodes that were rebooted to try the version, in order, once for each time. */
  rebootedInto(version: string): string[] {
    return this.cluster.hostEvents({ event: 'reboot', into: version }).map(({ node }) => node);
  }

  async waitForUncordon(node: string): Promise<void> {
    await this.cluster.waitFor(`${node} to be uncordoned`, () => !this.cluster.node(node)!.spec?.unschedulable);
  }
}
