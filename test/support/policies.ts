import { readFileSync } from 'node:fs';
import { afterEach, beforeAll } from '@jest/globals';
import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import type { AttemptTimes } from '@brupop/models/attempt';
import { Annotation, DEFAULT_POLICY, shadowName } from '@brupop/models/names';
import type { Policy, PolicySpec } from '@brupop/models/policy';
import type { PolicyStatus } from '@brupop/models/policy-status';
import type { Release } from '@brupop/sandbox/host/repository';
import type { Cluster } from './cluster.ts';

export function policy(name: string, spec: unknown) {
  const { apiVersion, kind } = Resources.policies;
  return { apiVersion, kind, metadata: { name }, spec };
}

export function example(name: string): string {
  return readFileSync(new URL(`../../deploy/examples/${name}.yaml`, import.meta.url), 'utf8');
}

/** As a status writes a time. */
export function statusTime(time: number | Date): string {
  return new Date(time).toISOString().replace('.000Z', 'Z');
}

export function conditionOf(status: PolicyStatus, type: string) {
  return status.conditions?.find((condition) => condition.type === type);
}

/** Pauses `default`, so that only the nodes of a test's own policies move, and deletes those after each test. */
export function usePolicies(cluster: Cluster): Policies {
  const policies = new Policies(cluster);
  beforeAll(async () => {
    await policies.status(DEFAULT_POLICY);
    await policies.edit(DEFAULT_POLICY, { paused: true });
    await policies.status(DEFAULT_POLICY);
  });
  afterEach(() => policies.reset());
  return policies;
}

export class Policies {
  readonly #cluster: Cluster;
  #minor = 40;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  nextVersion(): string {
    return `1.${++this.#minor}.0`;
  }

  /** Publishes a release, and waits until every host has reported it. */
  async release(version = this.nextVersion(), options?: Omit<Release, 'version'>): Promise<string> {
    const cluster = this.#cluster;
    cluster.release(version, options);
    await cluster.waitFor(`every host to be offered ${version}`, () =>
      cluster.labelledNodes().every((node) => cluster.shadow(node)?.status?.host?.offered?.includes(version)),
    );
    return version;
  }

  /** Creates or replaces a policy for these nodes, and waits until the controller follows it. */
  async apply(name: string, nodes: string[], spec: PolicySpec = {}): Promise<void> {
    const nodeSelector = { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: nodes }] };
    await this.#cluster.apply(policy(name, { nodeSelector, ...spec }));
    await this.status(name);
  }

  /** A JSON merge patch of the spec. */
  async edit(name: string, spec: object): Promise<void> {
    await this.#cluster.client.patch(objectPath(Resources.policies, name), { spec });
  }

  async delete(name: string): Promise<void> {
    await this.#cluster.client.delete(objectPath(Resources.policies, name));
  }

  /** Waits for a status of the present generation, in this phase or passing this check. */
  status(name: string, wanted?: PolicyStatus['phase'] | ((status: PolicyStatus) => unknown)): Promise<PolicyStatus> {
    return this.#cluster.waitFor(`the status of the policy ${name}`, async () => {
      const { metadata, status = {} } = await this.#cluster.client.get<Policy>(objectPath(Resources.policies, name));
      const fits = typeof wanted === 'function' ? wanted(status) : status.phase === (wanted ?? status.phase);
      if (status.observedGeneration === metadata.generation && fits) return status;
      throw new Error(JSON.stringify(status));
    });
  }

  /** The nodes that have rebooted into a version, in order. */
  rebootedInto(version: string): string[] {
    return this.#cluster.hostEvents({ event: 'reboot', into: version }).map(({ node }) => node);
  }

  /** When the node's last attempt reached each step, in epoch milliseconds; NaN if it did not. */
  timeOf(node: string, step: keyof AttemptTimes): number {
    return Date.parse(this.#cluster.shadow(node)?.spec.attempt?.times[step] ?? '');
  }

  async retry(node: string): Promise<void> {
    const { client, namespace } = this.#cluster;
    const path = objectPath(Resources.shadows, shadowName(node), namespace);
    await client.patch(path, { metadata: { annotations: { [Annotation.retry]: 'now' } } });
    await this.#cluster.waitFor(`the retry of ${node}`, async () => {
      const { metadata } = await client.get<Policy>(path);
      return metadata.annotations?.[Annotation.retry] === undefined;
    });
  }

  /** Until no node has a slot or any mark of ours. */
  async untilAtRest(): Promise<void> {
    const cluster = this.#cluster;
    await cluster.waitFor(
      'every slot to be freed and every mark lifted',
      () =>
        Object.keys(cluster.ledger()?.slots ?? {}).length === 0 &&
        cluster.nodes().every(({ metadata }) => metadata.annotations?.[Annotation.marks] === undefined),
    );
  }

  async reset(): Promise<void> {
    const cluster = this.#cluster;
    for (const { metadata } of await cluster.client.list<Policy>(collectionPath(Resources.policies))) {
      if (metadata.name !== DEFAULT_POLICY) await this.delete(metadata.name);
    }
    await this.status(DEFAULT_POLICY, ({ nodes }) => nodes === cluster.labelledNodes().length);
    for (const node of cluster.labelledNodes()) {
      if (cluster.shadow(node)?.spec.attempt?.failures) await this.retry(node);
    }
    await this.untilAtRest();
  }
}
