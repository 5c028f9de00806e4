import type { CoreV1Event, V1ConfigMap, V1Lease, V1PodDisruptionBudget } from '@kubernetes/client-node';
import type { WatchCache } from '@brupop/kube/cache';
import { type Resource, Resources } from '@brupop/kube/paths';
import type { KubeObject, Stored } from '@brupop/kube/wire';
import { Ledger, LEDGER_KEY } from '@brupop/models/ledger';
import { INTERFACE_VERSION, Label, LEADER_LEASE, LEDGER_NAME, podOfHolder, shadowName } from '@brupop/models/names';
import type { Shadow } from '@brupop/models/shadow';
import { follow } from '@brupop/sandbox/follow';
import type { Node, Pod } from '@brupop/sandbox/kubelet/objects';
import type { Sandbox } from '@brupop/sandbox/sandbox';

export type Event = Stored<CoreV1Event>;

type Cache<T extends KubeObject> = WatchCache<T, T> | undefined;

/** For what no watch announces, such as a log line or a host's action. */
const TICK_MS = 100;

/** Live copies of the objects that tests look at most. */
export class ClusterView {
  #nodes: Cache<Node>;
  #pods: Cache<Pod>;
  #budgets: Cache<Stored<V1PodDisruptionBudget>>;
  #shadows: Cache<Shadow>;
  #ledger: Cache<Stored<V1ConfigMap>>;
  #lease: Cache<Stored<V1Lease>>;
  #sandbox!: Sandbox;
  #watchingShadows: Promise<unknown> | undefined;
  readonly #listeners = new Set<() => void>();

  nodes(): Node[] {
    return [...(this.#nodes?.values() ?? [])];
  }

  node(name: string): Node | undefined {
    return this.#nodes?.get(name);
  }

  labelledNodes(): string[] {
    const labelled = this.nodes().filter(
      ({ metadata }) => metadata.labels?.[Label.interfaceVersion] === INTERFACE_VERSION,
    );
    return labelled.map(({ metadata }) => metadata.name);
  }

  cordonedNodes(): string[] {
    return this.nodes().flatMap(({ metadata, spec }) => (spec?.unschedulable ? [metadata.name] : []));
  }

  /** `app` is the label that `workload` and `barePod` set to their name. */
  pods({ app, node, namespace }: { app?: string; node?: string; namespace?: string } = {}): Pod[] {
    return [...(this.#pods?.values() ?? [])].filter(
      ({ metadata, spec }) =>
        (app === undefined || metadata.labels?.app === app) &&
        (node === undefined || spec?.nodeName === node) &&
        (namespace === undefined || metadata.namespace === namespace),
    );
  }

  budget(name: string) {
    return [...(this.#budgets?.values() ?? [])].find(({ metadata }) => metadata.name === name);
  }

  shadows(): Shadow[] {
    return [...(this.#shadows?.values() ?? [])];
  }

  shadow(node: string): Shadow | undefined {
    return this.#shadows?.get(shadowName(node));
  }

  ledger(): Ledger | undefined {
    const text = this.#ledger?.get(LEDGER_NAME)?.data?.[LEDGER_KEY];
    return text === undefined ? undefined : Ledger.parse(JSON.parse(text));
  }

  /** The controller pod that holds the Lease. */
  leader(): Pod | undefined {
    const name = podOfHolder(this.#lease?.get(LEADER_LEASE)?.spec?.holderIdentity);
    return this.pods({ namespace: this.#sandbox.namespace }).find(({ metadata }) => metadata.name === name);
  }

  /** Calls `listener` after every single change, as for tracking a maximum. Returns how to stop. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Starts the cache of shadows. Only a test that installs the CRDs by itself needs to call this. */
  async watchOperator(): Promise<void> {
    const { namespace } = this.#sandbox;
    this.#watchingShadows ??= this.#follow<Shadow>(Resources.shadows, namespace).then(
      (cache) => (this.#shadows = cache),
    );
    await this.#watchingShadows;
  }

  protected async watch(sandbox: Sandbox): Promise<void> {
    this.#sandbox = sandbox;
    this.#nodes = await this.#follow(Resources.nodes);
    this.#pods = await this.#follow(Resources.pods);
    this.#budgets = await this.#follow(Resources.podDisruptionBudgets);
    this.#ledger = await this.#follow(Resources.configMaps, sandbox.namespace, LEDGER_NAME);
    this.#lease = await this.#follow(Resources.leases, sandbox.namespace, LEADER_LEASE);
  }

  protected nextChange(): Promise<void> {
    return new Promise((resolve) => {
      const done = () => {
        clearTimeout(timer);
        stop();
        resolve();
      };
      const timer = setTimeout(done, TICK_MS);
      const stop = this.onChange(done);
    });
  }

  #follow<T extends KubeObject>(resource: Resource, namespace?: string, name?: string) {
    const changed = () => [...this.#listeners].forEach((listener) => listener());
    return follow<T>(this.#sandbox.connection, { resource, namespace, name, onChange: changed, onDelete: changed });
  }
}
