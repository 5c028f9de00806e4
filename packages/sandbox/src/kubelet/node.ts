import { objectPath, Resources } from '@brupop/kube/paths';
import type { Host } from '../host/host.ts';
import type { KubeletApi } from './api.ts';
import { lostNodeStatus, type NodeFacts, nodeStatus } from './node-object.ts';
import { timestamp } from './objects.ts';
import type { PodWorker } from './pod-worker.ts';
import { Writer } from './writer.ts';

/**
 * A host and its kubelet. There are no heartbeats, which a busy machine could delay: the node itself writes the
 * Unknown conditions once its kubelet has been away for `graceMs`.
 */
export class SimulatedNode {
  readonly host: Host;
  readonly address: string;
  readonly socketPath: string;
  readonly pods = new Set<PodWorker>();
  /** Unknown until the Node object has been seen. */
  uid: string | undefined;
  /** May be changed at any time. */
  graceMs: number;
  readonly #facts: NodeFacts;
  readonly #api: KubeletApi;
  readonly #status = new Writer(() => this.#api.persist(() => this.#writeStatus()));
  #kubelet: 'running' | 'silent' | 'lost' | 'removed' = 'running';
  #changedAt = timestamp();
  #grace: NodeJS.Timeout | undefined;

  constructor(facts: NodeFacts, socketPath: string, graceMs: number, api: KubeletApi) {
    this.host = facts.host;
    this.address = facts.address;
    this.socketPath = socketPath;
    this.graceMs = graceMs;
    this.#facts = facts;
    this.#api = api;
    this.host.on('down', () => {
      this.stopKubelet();
      for (const pod of this.pods) pod.powerOff();
    });
    this.host.on('boot', ({ fault }) => {
      if (fault !== 'kubelet-dead') this.startKubelet();
    });
  }

  get name(): string {
    return this.host.name;
  }

  get kubeletRuns(): boolean {
    return this.#kubelet === 'running';
  }

  /** The Node shows that it is not Ready. */
  get isLost(): boolean {
    return this.#kubelet === 'lost';
  }

  get status(): object {
    return this.isLost ? lostNodeStatus(this.#changedAt) : nodeStatus(this.#facts, this.#changedAt);
  }

  /** Containers keep running, but nothing more is reported or ended. */
  stopKubelet(): void {
    if (!this.kubeletRuns) return;
    this.#kubelet = 'silent';
    this.#grace = setTimeout(() => {
      this.#kubelet = 'lost';
      this.#changedAt = timestamp();
      void this.report();
      for (const pod of this.pods) pod.report();
    }, this.graceMs);
  }

  startKubelet(): void {
    if (this.kubeletRuns || !this.host.isUp) return;
    clearTimeout(this.#grace);
    if (this.isLost) this.#changedAt = timestamp();
    this.#kubelet = 'running';
    void this.report();
    for (const pod of this.pods) pod.resume();
  }

  report(): Promise<void> {
    return this.#status.request();
  }

  remove(): void {
    clearTimeout(this.#grace);
    this.#kubelet = 'removed';
    this.host.remove();
    for (const pod of this.pods) pod.remove();
  }

  async #writeStatus(): Promise<void> {
    if (this.uid === undefined || !(this.kubeletRuns || this.isLost)) return;
    await this.#api.patchStatus(objectPath(Resources.nodes, this.name), this.uid, this.status);
  }
}
