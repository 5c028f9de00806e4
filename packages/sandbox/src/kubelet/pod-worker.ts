import { randomBytes } from 'node:crypto';
import { objectPath, Resources } from '@brupop/kube/paths';
import { isOlder } from '@brupop/kube/wire';
import { sleep } from '@brupop/runtime/clock';
import { errorText } from '@brupop/runtime/errors';
import type { KubeletApi } from './api.ts';
import type { Container } from './container.ts';
import type { SimulatedNode } from './node.ts';
import { isReady, type Pod, timestamp } from './objects.ts';
import { LOST_IN_REBOOT, newPodState, podStatus, strandedPodStatus } from './pod-status.ts';
import { Writer } from './writer.ts';

export interface PodRuntime {
  /** `signal` aborts if the container is no longer wanted. */
  start(worker: PodWorker, signal: AbortSignal): Promise<Container>;
  /** The pod has left for good. */
  forget(worker: PodWorker): void;
}

/** A kubelet's 10 s to 5 min, shortened so that a crash loop shows within two seconds. */
const BACKOFF = { firstMs: 100, maxMs: 10_000, resetAfterMs: 5000 };
const CONFIG_RETRY_MS = 1000;

/** Does for one pod what its kubelet would. */
export class PodWorker {
  pod: Pod;
  readonly node: SimulatedNode;
  readonly address: string;
  readonly state = newPodState();
  container: Container | undefined;
  readonly #api: KubeletApi;
  readonly #runtime: PodRuntime;
  readonly #path: string;
  readonly #status = new Writer(() => this.#api.persist(() => this.#writeStatus()));
  #writtenVersion = '0';
  /** Set while the containers are kept running. */
  #supervision: AbortController | undefined;
  /** The same for a graceful stop, which a reboot cuts short too. */
  #termination: AbortController | undefined;
  #lastExit: Promise<unknown> = Promise.resolve();
  #gone = false;

  constructor(pod: Pod, node: SimulatedNode, address: string, api: KubeletApi, runtime: PodRuntime) {
    this.pod = pod;
    this.node = node;
    this.address = address;
    this.#api = api;
    this.#runtime = runtime;
    this.#path = objectPath(Resources.pods, pod.metadata.name, pod.metadata.namespace);
  }

  update(pod: Pod): void {
    this.pod = pod;
    this.container?.update?.(pod);
    const phase = pod.status?.phase;
    if (phase === 'Succeeded' || phase === 'Failed') this.#finish(phase);
    this.#act();
    // The node lifecycle controller may mark a pod unready just after its node has come back.
    const overwritten =
      isReady(pod) !== this.state.ready && isOlder(this.#writtenVersion, pod.metadata.resourceVersion);
    if (overwritten && !this.state.outcome) this.report();
  }

  /** The kubelet has started. */
  resume(): void {
    this.#act();
    this.report();
  }

  report(): void {
    void this.#status.request();
  }

  setReady(ready: boolean): void {
    if (ready === this.state.ready) return;
    this.state.ready = ready;
    this.state.readyChangedAt = timestamp();
    this.report();
  }

  /** The host has gone down. */
  powerOff(): void {
    this.#supervision?.abort();
    this.#termination?.abort();
    this.#supervision = this.#termination = undefined;
    this.container?.signal('SIGKILL');
    if (this.container) this.#recordExit(LOST_IN_REBOOT);
  }

  remove(): void {
    this.#gone = true;
    this.powerOff();
    this.#runtime.forget(this);
  }

  /** As the API server needs it to remove the pod at once. */
  async deleteObject(): Promise<void> {
    const options = { gracePeriodSeconds: 0, preconditions: { uid: this.pod.metadata.uid }, signal: this.#api.signal };
    await this.#api.persist(() => this.#api.client.delete(this.#path, options));
  }

  #act(): void {
    if (!this.node.kubeletRuns || this.#termination) return;
    if (this.pod.metadata.deletionTimestamp) {
      this.#supervision?.abort();
      this.#termination = new AbortController();
      void this.#terminate(this.#termination.signal);
    } else if (!this.#supervision && !this.state.outcome) {
      this.#supervision = new AbortController();
      void this.#supervise(this.#supervision.signal);
    }
  }

  async #supervise(signal: AbortSignal): Promise<void> {
    const wanted = (): boolean => !signal.aborted && !this.state.outcome;
    let crashes = 0;
    while (wanted()) {
      const container = await this.#start(signal);
      if (container === undefined) {
        await sleep(CONFIG_RETRY_MS, signal);
        continue;
      }
      const since = Date.now();
      const exit = await container.exited;
      if (!wanted()) return;
      this.#recordExit(exit.code);
      // Being killed from outside is no crash, and tests do it again and again.
      crashes = exit.signal === 'SIGKILL' || Date.now() - since > BACKOFF.resetAfterMs ? 0 : crashes + 1;
      if (crashes === 0) continue;
      this.state.waiting = { reason: 'CrashLoopBackOff', message: 'back-off restarting failed container' };
      await sleep(Math.min(BACKOFF.maxMs, BACKOFF.firstMs * 2 ** (crashes - 1)), signal);
    }
  }

  async #start(signal: AbortSignal): Promise<Container | undefined> {
    this.report();
    try {
      // Its predecessor may still hold the ports.
      await this.#lastExit;
      signal.throwIfAborted();
      const container = await this.#runtime.start(this, signal);
      this.#lastExit = container.exited;
      if (signal.aborted) {
        container.signal('SIGKILL');
        return undefined;
      }
      this.state.starts += 1;
      this.state.running = { id: randomBytes(16).toString('hex'), startedAt: timestamp() };
      return (this.container = container);
    } catch (error) {
      if (!signal.aborted) this.state.waiting = { reason: 'CreateContainerConfigError', message: errorText(error) };
      return undefined;
    } finally {
      this.report();
    }
  }

  #recordExit(exitCode: number): void {
    const { state } = this;
    if (state.running) state.lastEnded = { ...state.running, exitCode, finishedAt: timestamp() };
    state.running = this.container = undefined;
    state.waiting = { reason: 'ContainerCreating' };
    this.setReady(false);
    const policy = this.pod.spec?.restartPolicy;
    if (policy === 'Never' || (policy === 'OnFailure' && exitCode === 0)) {
      state.outcome ??= exitCode === 0 ? 'Succeeded' : 'Failed';
    }
    this.report();
  }

  /** Somebody else may have declared the pod finished. */
  #finish(outcome: 'Succeeded' | 'Failed'): void {
    if (this.state.outcome) return;
    this.state.outcome = outcome;
    this.powerOff();
  }

  async #terminate(signal: AbortSignal): Promise<void> {
    const { container, state } = this;
    if (container) {
      const graceMs = (this.pod.metadata.deletionGracePeriodSeconds ?? 0) * 1000;
      const deadline = setTimeout(() => container.signal('SIGKILL'), graceMs);
      container.signal('SIGTERM');
      const { code } = await container.exited;
      clearTimeout(deadline);
      if (signal.aborted) return;
      this.#recordExit(code);
    }
    state.outcome ??= state.lastEnded?.exitCode === 0 ? 'Succeeded' : 'Failed';
    await this.#status.request();
    if (this.node.kubeletRuns) await this.deleteObject();
    else this.#termination = undefined;
  }

  async #writeStatus(): Promise<void> {
    const { pod, node } = this;
    if (this.#gone || !(node.kubeletRuns || (node.isLost && isReady(pod)))) return;
    const status = node.kubeletRuns ? podStatus(pod, this.state, this.address, node.address) : strandedPodStatus();
    const written = await this.#api.patchStatus<Pod>(this.#path, pod.metadata.uid, status);
    this.#writtenVersion = written.metadata.resourceVersion;
  }
}
