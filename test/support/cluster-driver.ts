import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { KubeClient } from '@brupop/kube/client';
import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import { sleep } from '@brupop/runtime/clock';
import { errorText } from '@brupop/runtime/errors';
import type { Reason } from '@brupop/models/reasons';
import type { Shadow } from '@brupop/models/shadow';
import type { HostFault } from '@brupop/sandbox/host/faults';
import type { HostRecord } from '@brupop/sandbox/host/host';
import type { Release } from '@brupop/sandbox/host/repository';
import type { NodeOptions } from '@brupop/sandbox/kubelet/kubelets';
import { isReady, type Pod, type Program, programOf } from '@brupop/sandbox/kubelet/objects';
import { mergeValues, type Values } from '@brupop/sandbox/operator/values';
import type { SandboxOptions } from '@brupop/sandbox/options';
import { Sandbox } from '@brupop/sandbox/sandbox';
import { type CommandOptions, runCommand } from '@brupop/sandbox/system/command';
import { installationRoot } from '@brupop/sandbox/system/installation';
import { describeCluster } from './cluster-report.ts';
import { ClusterView, type Event } from './cluster-view.ts';
import { workload, type WorkloadOptions } from './cluster-workloads.ts';

export type ClusterOptions = Omit<SandboxOptions, 'dir'>;

export interface WaitOptions {
  timeoutMs?: number;
}

type Truthy<T> = Exclude<T, false | undefined | null | 0 | ''>;

export const BRUPOP = join(installationRoot(), 'dist', 'brupop.js');

const LEAN = { replicas: { controller: 1, apiserver: 1 }, update_check_interval: '1s' };
const WAIT_MS = 120_000;

/**
 * The getters of ClusterView read live caches, each with a watch of its own. So `waitFor` what you expect after a write
 * of your own, and after a change to another kind of object.
 */
export class Cluster extends ClusterView {
  #sandbox: Sandbox | undefined;
  #dir: string | undefined;

  async start(options: ClusterOptions = {}): Promise<void> {
    this.#dir = mkdtempSync(join(tmpdir(), 'brupop-test-'));
    const { operator = true } = options;
    const values = mergeValues(LEAN, options.values ?? {});
    this.#sandbox = await Sandbox.start({ ...options, dir: this.#dir, values, operator: false });
    await this.watch(this.#sandbox);
    if (operator) await this.setValues({});
  }

  async stop(): Promise<void> {
    await this.#sandbox?.stop();
    if (this.#dir === undefined) return;
    if (process.env.BRUPOP_KEEP) process.stderr.write(`The sandbox's files are in ${this.#dir}\n`);
    else await rm(this.#dir, { recursive: true, force: true });
  }

  /** For all that is not wrapped here: `repository`, `node(name).stopKubelet()`, `controlPlane`, `referee`, `values`. */
  get sandbox(): Sandbox {
    if (this.#sandbox === undefined) throw new Error('The sandbox has not started.');
    return this.#sandbox;
  }

  get client(): KubeClient {
    return this.sandbox.client;
  }

  /** The operator's. */
  get namespace(): string {
    return this.sandbox.namespace;
  }

  /** Broken promises since the last call. A test that expects some calls this itself. */
  async violations() {
    return (await this.#sandbox?.referee?.check()) ?? [];
  }

  // Commands. `kubectl` and `helm` give stdout and throw on failure; `run` and `brupop` give {code, stdout, stderr}.

  run(program: 'kubectl' | 'helm', args: string[], options?: CommandOptions) {
    return runCommand(this.sandbox.files[program], args, { signal: this.sandbox.signal, ...options });
  }

  kubectl(...args: string[]): Promise<string> {
    return this.sandbox.kubectl(args);
  }

  async helm(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.run('helm', args);
    if (code !== 0) throw new Error(`helm ${args.join(' ')} failed: ${stderr}`);
    return stdout;
  }

  brupop(...args: string[]) {
    return runCommand(process.execPath, [BRUPOP, ...args], { env: this.env, signal: this.sandbox.signal });
  }

  /** For a process that is to talk to this cluster. */
  get env(): NodeJS.ProcessEnv {
    return { ...process.env, KUBECONFIG: this.sandbox.files.kubeconfig };
  }

  /** Server-side apply of YAML text, or of objects, which is quicker and puts them in `default` unless they say. */
  async apply(...manifests: (string | object | object[])[]): Promise<void> {
    for (const manifest of manifests.flat()) {
      const path = typeof manifest === 'string' ? undefined : pathOf(manifest);
      if (path) await this.client.apply(path, manifest as object);
      else await this.sandbox.apply(typeof manifest === 'string' ? manifest : [manifest]);
    }
  }

  /** Deletes the objects, and waits for those pods to go that `workload` or `barePod` labelled with their names. */
  async delete(...objects: (object | object[])[]): Promise<void> {
    for (const object of objects.flat() as Manifest[]) {
      const path = pathOf(object);
      if (path === undefined) throw new Error(`Delete a ${object.kind} with kubectl.`);
      await this.client.delete(path, { propagationPolicy: 'Background' });
    }
    const apps = (objects.flat() as Manifest[]).map(({ metadata }) => metadata.name);
    await this.waitFor(`the pods of ${apps.join(', ')} to go`, () =>
      apps.every((app) => this.pods({ app }).length === 0),
    );
  }

  /** A JSON merge patch. */
  async patchNode(name: string, patch: object): Promise<void> {
    await this.client.patch(objectPath(Resources.nodes, name), patch);
  }

  /** Applies `workload(name, options)`, waits until its pods are Ready, and returns the objects for `delete`. */
  async deploy(name: string, options: WorkloadOptions = {}): Promise<object[]> {
    const objects = workload(name, options);
    await this.apply(objects);
    const wanted = options.replicas ?? (options.kind === 'DaemonSet' ? this.nodes().length : 1);
    await this.waitFor(
      `${wanted} ready pods of ${name}`,
      () => this.pods({ app: name }).filter(isReady).length >= wanted,
    );
    if (options.budget) {
      await this.waitFor(
        `the budget of ${name} to count them`,
        () => (this.budget(name)?.status?.currentHealthy ?? 0) >= wanted,
      );
    }
    return objects;
  }

  /** `helm upgrade` with these on top of the values so far; the first install, too. Waits until all has rolled out. */
  async setValues(values: Values, { wait = true } = {}): Promise<void> {
    try {
      const earlierPods = new Set(this.sandbox.kubelets.pods.keys());
      await this.sandbox.installOperator(values, { wait: false });
      await this.watchOperator();
      if (wait) await this.sandbox.untilOperatorReady(earlierPods);
    } catch (error) {
      throw new Error(`${errorText(error)}\n${describeCluster(this)}`, { cause: error });
    }
  }

  // Hosts and nodes

  release(version: string, options?: Omit<Release, 'version'>): void {
    this.sandbox.release(version, options);
  }

  fault(node: string, kind: HostFault, forMs?: number): void {
    this.host(node).fault(kind, forMs);
  }

  /** `host(node).powerCycle()` is an unplanned reboot. */
  host(node: string) {
    return this.sandbox.host(node);
  }

  /** Oldest first. A `reboot` has the running `version`, and `into` for the one that it will try. */
  hostEvents(filter: Partial<Pick<HostRecord, 'node' | 'event' | 'version' | 'into'>> & { since?: number } = {}) {
    const { since = 0, ...fields } = filter;
    return this.sandbox.hostRecords.filter(
      (record) =>
        record.time >= since &&
        Object.entries(fields).every(([key, value]) => record[key as keyof HostRecord] === value),
    );
  }

  /** Returns its name as soon as the Node exists. */
  async addNode(options?: NodeOptions): Promise<string> {
    const { name } = await this.sandbox.addNode(options);
    await this.waitFor(`the Node ${name}`, () => this.node(name));
    return name;
  }

  async removeNode(name: string): Promise<void> {
    await this.sandbox.removeNode(name);
    await this.waitFor(`the Node ${name} to go`, () => !this.node(name));
  }

  // Processes. A target is a pod, a pod's name, or a program, which stands for all of its pods.

  /** The kubelet starts it again at once. */
  kill(target: Pod | string, signal: NodeJS.Signals = 'SIGKILL'): void {
    const containers = this.#workers(target).flatMap(({ container }) => container ?? []);
    if (containers.length === 0) throw new Error(`No process is running for ${nameOf(target)}.`);
    for (const container of containers) container.signal(signal);
  }

  freeze(target: Pod | string): void {
    this.kill(target, 'SIGSTOP');
  }

  thaw(target: Pod | string): void {
    for (const { container } of this.#workers(target)) container?.signal('SIGCONT');
  }

  /** Everything that was logged, by pods that have gone as well. Without a target: by all pods. */
  logs(target: Pod | string = ''): string {
    const { logs } = this.sandbox.files;
    const name = nameOf(target);
    const matches = (file: string) => name === '' || file === `${name}.log` || file.startsWith(`brupop-${name}-`);
    return readdirSync(logs)
      .filter(matches)
      .map((file) => readFileSync(join(logs, file), 'utf8'))
      .join('');
  }

  /** `host:port` of a controller or apiserver pod. The default is the leader. */
  addressOf(target: Pod | string = this.leader() ?? 'controller'): string {
    const [worker] = this.#workers(target);
    const [port] = worker?.container?.ports?.values() ?? [];
    if (worker === undefined || port === undefined) throw new Error(`${nameOf(target)} is not listening.`);
    return `${worker.address}:${port}`;
  }

  /** The text of a controller's `/metrics`. The default is the leader. */
  async metrics(target?: Pod | string): Promise<string> {
    const response = await fetch(`http://${this.addressOf(target)}/metrics`, { headers: { connection: 'close' } });
    return response.text();
  }

  /** Of all namespaces, read afresh. */
  events(): Promise<Event[]> {
    return this.client.list<Event>(collectionPath(Resources.events));
  }

  #workers(target: Pod | string) {
    const name = nameOf(target);
    return [...this.sandbox.kubelets.pods.values()].filter(({ pod }) =>
      [pod.metadata.name, programOf(pod)].includes(name),
    );
  }

  // Waiting

  /** Gives the first truthy result. It looks again on each change in the cluster; an error counts as "not yet". */
  async waitFor<T>(
    what: string,
    look: () => T | Promise<T>,
    { timeoutMs = WAIT_MS }: WaitOptions = {},
  ): Promise<Truthy<T>> {
    const deadline = Date.now() + timeoutMs;
    const { signal } = this.sandbox;
    for (;;) {
      const changed = this.nextChange();
      let failure = '';
      let isAsync = false;
      try {
        const result = look();
        isAsync = result instanceof Promise;
        const value = await result;
        if (value) return value as Truthy<T>;
      } catch (error) {
        failure = ` The last look failed: ${errorText(error)}`;
      }
      signal.throwIfAborted();
      if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}.${failure}\n${describeCluster(this)}`);
      // Such a look costs a request or a process.
      if (isAsync) await sleep(100, signal);
      await changed;
    }
  }

  /** Until these nodes, by default all labelled ones, run `version` and their attempts have ended. */
  async waitForVersion(version: string, nodes?: string[], options?: WaitOptions): Promise<void> {
    const isDone = (node: string) => {
      const { spec, status } = this.shadow(node) ?? {};
      const ended = (spec?.attempt?.phase ?? 'Ended') === 'Ended' && status?.current_state === 'Idle';
      return ended && status.current_version === version;
    };
    const what = `${nodes?.join(', ') ?? 'all nodes'} to run ${version}`;
    await this.waitFor(what, () => (nodes ?? this.labelledNodes()).every(isDone), options);
  }

  waitForReason(node: string, reason: Reason | Reason[], options?: WaitOptions): Promise<Shadow> {
    const reasons: string[] = [reason].flat();
    const look = () => reasons.includes(this.shadow(node)?.status?.reason ?? '') && this.shadow(node);
    return this.waitFor(`${node} to be ${reasons.join(' or ')}`, look, options);
  }

  /** Publishes a version, and waits until every labelled node runs it. */
  async rollOut(version: string, options?: WaitOptions): Promise<void> {
    this.release(version);
    await this.waitForVersion(version, undefined, options);
  }

  operatorPods(program: Program, node?: string): Pod[] {
    return this.pods({ node }).filter((pod) => programOf(pod) === program);
  }
}

interface Manifest {
  kind: string;
  metadata: { name: string; namespace?: string };
}

const CLUSTER_SCOPED = [
  'Node',
  'Namespace',
  'VolumeAttachment',
  'CustomResourceDefinition',
  'BottlerocketUpdatePolicy',
];

function pathOf(object: object): string | undefined {
  const { kind, metadata } = object as Manifest;
  const resource = Object.values(Resources).find((each) => each.kind === kind);
  const namespace = CLUSTER_SCOPED.includes(kind) ? undefined : (metadata.namespace ?? 'default');
  return resource && objectPath(resource, metadata.name, namespace);
}

function nameOf(target: Pod | string): string {
  return typeof target === 'string' ? target : target.metadata.name;
}
