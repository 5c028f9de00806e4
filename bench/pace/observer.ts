import { Resources } from '@brupop/kube/paths';
import { Wakeup } from '@brupop/kube/wakeup';
import { follow } from '@brupop/sandbox/follow';
import { isReady, type Node, type Pod } from '@brupop/sandbox/kubelet/objects';
import type { Sandbox } from '@brupop/sandbox/sandbox';

/** The moments of one node's time out of service, in epoch milliseconds. */
export interface Outage {
  node: string;
  cordoned: number;
  firstEviction?: number;
  lastPodGone?: number;
  uncordoned?: number;
}

/** Times a rollout from outside, by Nodes and pods alone, so that every updater is timed alike. */
export class Observer {
  readonly outages: Outage[] = [];
  /** Of the workloads in the namespace `default`. */
  evictions = 0;
  readonly #sandbox: Sandbox;
  readonly #nodes = new Map<string, Node>();
  readonly #workloadPods = new Map<string, Pod>();
  readonly #open = new Map<string, Outage>();
  readonly #wakeup = new Wakeup();

  private constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox;
  }

  static async start(sandbox: Sandbox): Promise<Observer> {
    const observer = new Observer(sandbox);
    await follow<Node>(sandbox.connection, {
      resource: Resources.nodes,
      onChange: (node) => observer.#nodeChanged(node),
      onDelete: () => undefined,
    });
    await follow<Pod>(sandbox.connection, {
      resource: Resources.pods,
      onChange: (pod) => observer.#podChanged(pod, false),
      onDelete: (pod) => observer.#podChanged(pod, true),
    });
    return observer;
  }

  get readyPods(): number {
    return [...this.#workloadPods.values()].filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp).length;
  }

  /** Nodes that run the version and take pods. */
  serving(version: string): number {
    const runs = (node: Node): boolean => node.status?.nodeInfo?.osImage.includes(` ${version} `) ?? false;
    return [...this.#nodes.values()].filter((node) => runs(node) && isReady(node) && !node.spec?.unschedulable).length;
  }

  /** Resolves to the time at which it came true. */
  async until(what: string, holds: () => boolean, timeoutMs: number): Promise<number> {
    const deadline = Date.now() + timeoutMs;
    while (!holds()) {
      this.#sandbox.signal.throwIfAborted();
      if (Date.now() > deadline)
        throw new Error(`Gave up waiting for ${what}. The logs are in ${this.#sandbox.files.logs}.`);
      await this.#wakeup.sleep(1000);
    }
    return Date.now();
  }

  #nodeChanged(node: Node): void {
    const { name } = node.metadata;
    this.#nodes.set(name, node);
    const open = this.#open.get(name);
    if (node.spec?.unschedulable && !open) {
      const outage = { node: name, cordoned: Date.now() };
      this.outages.push(outage);
      this.#open.set(name, outage);
    } else if (!node.spec?.unschedulable && open) {
      open.uncordoned = Date.now();
      this.#open.delete(name);
    }
    this.#wakeup.call();
  }

  #podChanged(pod: Pod, gone: boolean): void {
    const { uid, namespace, deletionTimestamp } = pod.metadata;
    const outage = this.#open.get(pod.spec?.nodeName ?? '');
    if (outage && (gone || deletionTimestamp)) outage.firstEviction ??= Date.now();
    if (outage && gone) outage.lastPodGone = Date.now();
    if (namespace === 'default' && gone) this.evictions += Number(this.#workloadPods.delete(uid));
    else if (namespace === 'default') this.#workloadPods.set(uid, pod);
    this.#wakeup.call();
  }
}
