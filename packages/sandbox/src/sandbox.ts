import { setMaxListeners } from 'node:events';
import { appendFileSync, existsSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { KubeClient } from '@brupop/kube/client';
import { tokenCredentials } from '@brupop/kube/credentials';
import { isNotFound } from '@brupop/kube/errors';
import { objectPath, Resources } from '@brupop/kube/paths';
import { createLogger } from '@brupop/runtime/log';
import { retry } from '@brupop/runtime/retry';
import pLimit from 'p-limit';
import { ControlPlane } from './control-plane/control-plane.ts';
import { type User, USERS } from './control-plane/identities.ts';
import { isRunning } from './control/client.ts';
import { serveControl } from './control/server.ts';
import { SandboxError } from './errors.ts';
import { SandboxFiles } from './files.ts';
import { type Connection, follow } from './follow.ts';
import { Host, type HostRecord } from './host/host.ts';
import { HostLog } from './host/log.ts';
import { type Release, Repository } from './host/repository.ts';
import { KubeletApi } from './kubelet/api.ts';
import { type HostChoices, Kubelets, type NodeOptions } from './kubelet/kubelets.ts';
import type { SimulatedNode } from './kubelet/node.ts';
import type { Service } from './kubelet/objects.ts';
import { ContainerRuntime } from './kubelet/runtime.ts';
import { ServiceRouter } from './kubelet/services.ts';
import { crdValues, installChart, namespaceOf } from './operator/charts.ts';
import { untilOperatorReady } from './operator/readiness.ts';
import { mergeValues, type Values } from './operator/values.ts';
import { DEFAULTS, type SandboxOptions } from './options.ts';
import { auditPolicy } from './referee/audit.ts';
import { Referee } from './referee/referee.ts';
import { Addresses, freePort } from './system/addresses.ts';
import { type CommandOptions, runCommand } from './system/command.ts';
import { installationRoot } from './system/installation.ts';
import { Processes } from './system/processes.ts';
import { kubernetesTools, nodeBinary, tool } from './tools/tools.ts';

/** Sockets live in the scratch folder, and their paths have to fit in 107 bytes. */
const LONGEST_TEMP_DIR = 60;
const CONCURRENT_JOINS = 16;

/** A real control plane with simulated nodes, and by default the operator. `stop` must be called. */
export class Sandbox {
  readonly files: SandboxFiles;
  readonly repository: Repository;
  /** What hosts.jsonl holds, in more detail. */
  readonly hostRecords: HostRecord[] = [];
  /** The Helm values in force, or that an install would use. */
  values: Values = {};
  controlPlane!: ControlPlane;
  kubelets!: Kubelets;
  /** An administrator's. */
  client!: KubeClient;
  referee: Referee | undefined;
  readonly #options: SandboxOptions;
  readonly #life = new AbortController();
  /** Run in reverse order. */
  readonly #cleanUps: (() => unknown)[] = [];
  #stopped: Promise<void> | undefined;
  #joined = 0;

  private constructor(options: SandboxOptions) {
    this.#options = options;
    this.files = new SandboxFiles(options.dir);
    this.repository = new Repository(options.from ?? DEFAULTS.from);
    setMaxListeners(0, this.signal);
  }

  static async start(options: SandboxOptions): Promise<Sandbox> {
    const sandbox = new Sandbox(options);
    const cancel = (): void => sandbox.#life.abort(options.signal?.reason);
    options.signal?.throwIfAborted();
    options.signal?.addEventListener('abort', cancel);
    try {
      await sandbox.#start();
      sandbox.signal.throwIfAborted();
      return sandbox;
    } catch (error) {
      const cause: unknown = sandbox.signal.aborted ? sandbox.signal.reason : error;
      await sandbox.stop();
      throw cause;
    } finally {
      options.signal?.removeEventListener('abort', cancel);
    }
  }

  /** Aborts on `stop`, or with a SandboxError if a part of the control plane dies. */
  get signal(): AbortSignal {
    return this.#life.signal;
  }

  /** The operator's. */
  get namespace(): string {
    return namespaceOf(this.values);
  }

  /** For watches that end with the sandbox. */
  get connection(): Connection {
    const logger = createLogger('sandbox', {}, { write: (line) => appendFileSync(this.files.kubeletLog, line) });
    return { client: this.client, logger, signal: this.signal };
  }

  node(name: string): SimulatedNode {
    const node = this.kubelets.nodes.get(name);
    if (node) return node;
    const [first, second, ...more] = this.kubelets.nodes.keys();
    const known = [first, second, more.length > 1 && '...', more.at(-1)].filter(Boolean).join(', ') || 'none';
    throw new SandboxError(`The sandbox has no node named ${JSON.stringify(name)}. It has: ${known}.`);
  }

  host(name: string): Host {
    return this.node(name).host;
  }

  /** Undefined unless the pod's process is running. */
  pidOf(pod: string): number | undefined {
    return [...this.kubelets.pods.values()].find((worker) => worker.pod.metadata.name === pod)?.container?.pid;
  }

  release(version: string, options: Omit<Release, 'version'> = {}): void {
    this.repository.publish(version, options);
  }

  addNode(options: NodeOptions = {}): Promise<SimulatedNode> {
    const zone = options.zone ?? `zone-${(this.#joined % (this.#options.zones ?? DEFAULTS.zones)) + 1}`;
    return this.kubelets.join({ ...options, zone, name: options.name ?? this.#nextName() });
  }

  async removeNode(name: string): Promise<void> {
    const node = this.node(name);
    await this.client.delete(objectPath(Resources.nodes, name));
    await this.kubelets.remove(node);
  }

  /** Returns its output, and throws if it fails. */
  async kubectl(args: string[], options: Pick<CommandOptions, 'input'> = {}): Promise<string> {
    const { code, stdout, stderr } = await runCommand(this.files.kubectl, args, { ...options, signal: this.signal });
    if (code !== 0) throw new SandboxError(`kubectl ${args.join(' ')} failed: ${stderr.trim()}`);
    return stdout;
  }

  /** Applies YAML text, or objects. */
  async apply(manifest: string | object[]): Promise<void> {
    const input = typeof manifest === 'string' ? manifest : manifest.map((each) => JSON.stringify(each)).join('\n');
    await this.kubectl(['apply', '--server-side', '--force-conflicts', '--filename', '-'], { input });
  }

  /** Installs or upgrades both charts, with `values` on top of those so far. */
  async installOperator(values: Values = {}, { wait = true } = {}): Promise<void> {
    const { files, kubelets, signal } = this;
    const earlierPods = new Set(kubelets.pods.keys());
    const merged = mergeValues(this.values, values);
    await installChart(files.helm, 'bottlerocket-shadow', crdValues(merged), signal);
    await installChart(files.helm, 'bottlerocket-update-operator', merged, signal);
    this.values = merged;
    if (wait) await this.untilOperatorReady(earlierPods);
  }

  /** Until the operator's workloads have rolled out and every agent has reported. */
  untilOperatorReady(earlierPods: ReadonlySet<string> = new Set(this.kubelets.pods.keys())): Promise<void> {
    const { connection, namespace, kubelets, files } = this;
    return untilOperatorReady({ connection, namespace, kubelets, files, earlierPods });
  }

  restartApiServer(): Promise<void> {
    return this.controlPlane.restartApiServer();
  }

  /** Ends every process. The folder keeps its logs. */
  stop(): Promise<void> {
    this.#life.abort();
    return (this.#stopped ??= this.#cleanUp());
  }

  async #cleanUp(): Promise<void> {
    const failures: unknown[] = [];
    for (const cleanUp of this.#cleanUps.toReversed()) {
      await Promise.resolve()
        .then(cleanUp)
        .catch((error: unknown) => failures.push(error));
    }
    if (failures.length > 0) throw new AggregateError(failures);
  }

  async #start(): Promise<void> {
    const { files, signal } = this;
    const { progress, nodes = DEFAULTS.nodes, operator = true, referee = true } = this.#options;
    const distDir = this.#options.distDir ?? join(installationRoot(), 'dist');
    if (operator && !existsSync(join(distDir, 'controller.cjs'))) {
      throw new SandboxError(`The operator's programs are not in ${distDir}. Run "npm run build" first.`);
    }
    const { scratchDir, processes } = await this.#claimFolders();
    const tools = await kubernetesTools({ progress, signal });
    const node = await nodeBinary({ progress, signal });
    await files.writeLaunchers({ kubectl: tools.kubectl, helm: await tool('helm', { progress, signal }) });

    progress?.(`Starting Kubernetes ${tools.version}`);
    const addresses = await Addresses.claim();
    this.#cleanUps.unshift(() => addresses.release());
    this.values = mergeValues(await sandboxValues(addresses), this.#options.values ?? {});
    this.controlPlane = new ControlPlane({
      ...{ tools, files, scratchDir, addresses, processes, signal },
      flags: this.#options.controlPlaneFlags,
      auditPolicy: referee ? auditPolicy(this.namespace) : undefined,
      onFailure: (error) => this.#life.abort(error),
    });
    await this.controlPlane.start();
    this.client = this.#clientFor('admin');
    if (referee) await this.#startReferee();
    await this.#startKubelets({ scratchDir, processes, addresses, distDir, node, kubeletVersion: tools.version });

    const joining = typeof nodes === 'number' ? Array.from({ length: nodes }, () => ({})) : nodes;
    await pLimit(CONCURRENT_JOINS).map(joining, (options) => this.addNode(options));
    if (operator) {
      progress?.('Installing the operator');
      await this.installOperator({}, { wait: false });
      progress?.('Waiting for the agents');
      await this.untilOperatorReady(new Set());
    }
    // No pod can be created in a namespace before the controller manager has made this.
    const account = objectPath(Resources.serviceAccounts, 'default', 'default');
    await retry(() => this.client.get(account), { signal, shouldRetry: isNotFound, maxMs: 100 });
    await writeFile(files.ready, '');
  }

  async #claimFolders(): Promise<{ scratchDir: string; processes: Processes }> {
    const { files } = this;
    if (await isRunning(files)) throw new SandboxError(`A sandbox is running in ${files.dir} already.`);
    await files.prepare();
    const temp = resolve(tmpdir());
    const scratchDir = await mkdtemp(join(Buffer.byteLength(temp) > LONGEST_TEMP_DIR ? '/tmp' : temp, 'brupop-'));
    const processes = new Processes([scratchDir, files.ready]);
    this.#cleanUps.push(() => processes.close());
    this.#cleanUps.push(await serveControl(this, join(scratchDir, 'control.sock')));
    this.#cleanUps.push(() => rm(files.ready, { force: true }));
    return { scratchDir, processes };
  }

  async #startReferee(): Promise<void> {
    const { namespace, files } = this;
    const referee = await Referee.start({ ...this.controlPlane.access('admin'), namespace, auditLog: files.auditLog });
    this.referee = referee;
    this.#cleanUps.push(() => referee.stop());
  }

  async #startKubelets(parts: KubeletParts): Promise<void> {
    const { scratchDir, processes, addresses, distDir, kubeletVersion } = parts;
    const { runner, beforeStart, nodeGraceMs: graceMs = DEFAULTS.nodeGraceMs, fullSizeNodes = false } = this.#options;
    const api = new KubeletApi(this.#clientFor('kubelet'), this.signal, this.connection.logger);
    const router = new ServiceRouter(api.logger);
    const runtime = new ContainerRuntime({
      ...{ api, processes, router, distDir, scratchDir, runner, beforeStart },
      apiServer: this.controlPlane,
      nodeBinary: parts.node,
      logFile: (pod) => this.files.podLog(pod),
    });
    const hostLog = new HostLog(this.files.hostLog);
    this.kubelets = new Kubelets({
      ...{ api, runtime, addresses, kubeletVersion, graceMs, fullSizeNodes },
      socketDir: scratchDir,
      newHost: (choices) => this.#newHost(choices, hostLog),
    });
    this.#cleanUps.push(
      () => hostLog.close(),
      () => router.close(),
      () => this.kubelets.close(),
    );
    await follow<Service>(api, {
      resource: Resources.services,
      onChange: (service) => router.update(service),
      onDelete: (service) => router.delete(service),
    });
    await this.kubelets.start();
  }

  #newHost(choices: HostChoices, log: HostLog): Host {
    const host = new Host({
      ...choices,
      repository: this.repository,
      version: choices.version ?? this.#options.from ?? DEFAULTS.from,
      durations: { ...this.#options.durations, ...choices.durations },
    });
    log.follow(host);
    this.referee?.follow(host);
    host.on('record', (record) => this.hostRecords.push(record));
    return host;
  }

  #nextName(): string {
    const name = `node-${++this.#joined}`;
    return this.kubelets.nodes.has(name) ? this.#nextName() : name;
  }

  #clientFor(user: User): KubeClient {
    const credentials = tokenCredentials(this.controlPlane.access(user));
    this.#cleanUps.push(async () => (await credentials.authorize()).agent.destroy());
    return new KubeClient({ credentials, fieldManager: USERS[user], timeoutMs: 60_000 });
  }
}

interface KubeletParts {
  scratchDir: string;
  processes: Processes;
  addresses: Addresses;
  distDir: string;
  node: string;
  kubeletVersion: string;
}

/** The chart's own Service ports, 443 and 80, would need root. */
async function sandboxValues({ controlPlane }: Addresses): Promise<Values> {
  return {
    apiserver_service_port: await freePort(controlPlane, 18_443),
    controller_service_port: await freePort(controlPlane, 18_080),
    update_check_interval: '2s',
  };
}
