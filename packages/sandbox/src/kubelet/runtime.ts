import { rmSync, writeFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Host } from '../host/host.ts';
import { freePort } from '../system/addresses.ts';
import type { Processes } from '../system/processes.ts';
import type { KubeletApi } from './api.ts';
import { type Container, ContainerConfigError, type SetReady } from './container.ts';
import { containerEnv, remapPath, serviceLinks } from './environment.ts';
import { crashingContainer, InertContainer } from './inert-container.ts';
import { type ContainerSpec, type Pod, type Program, programOf } from './objects.ts';
import type { PodRuntime, PodWorker } from './pod-worker.ts';
import { runProbes } from './probes.ts';
import type { ServiceRouter } from './services.ts';
import { VolumeSources } from './volume-sources.ts';
import { Volumes } from './volumes.ts';

const HOST_SOCKET = '/run/api.sock';

/** A pod's first container, with every path and port translated to this machine. */
export interface Launch {
  /** Command and arguments. */
  argv: string[];
  env: Record<string, string>;
  /** From each mountPath to where it really is. */
  mounts: ReadonlyMap<string, string>;
  ports: ReadonlyMap<number, number>;
}

export interface PodContext {
  pod: Pod;
  program: Program | undefined;
  host: Host;
  hostSocket: string;
  address: string;
  logFile: string;
  setReady: SetReady;
  /** Waits for the pod's volumes, which are only made if this is called. */
  prepare: () => Promise<Launch>;
  /** Starts a process that belongs to the sandbox, and runs the pod's probes against it. */
  spawn: (launch: Launch) => Container;
}

/** Asked at each start of each pod. It returns undefined for those that the sandbox is to run as usual. */
export type PodRunner = (context: PodContext) => Promise<Container> | undefined;

export interface ProgramStart {
  program: Program;
  pod: string;
  node: string;
  /** Those of `node`: its flags, then the bundle. */
  args: string[];
  env: Record<string, string>;
}

export interface RuntimeOptions {
  api: KubeletApi;
  processes: Processes;
  router: ServiceRouter;
  apiServer: { host: string; port: number };
  nodeBinary: string;
  distDir: string;
  scratchDir: string;
  logFile: (pod: string) => string;
  runner?: PodRunner | undefined;
  /** Awaited before each start of one of the operator's programs. It may change `args` and `env` in place. */
  beforeStart?: ((start: ProgramStart) => Promise<void> | void) | undefined;
}

/** Decides what a pod's containers are: a process, a crash, or nothing at all. */
export class ContainerRuntime implements PodRuntime {
  readonly #options: RuntimeOptions;
  readonly #sources: VolumeSources;
  readonly #volumes = new Map<PodWorker, Volumes>();

  constructor(options: RuntimeOptions) {
    this.#options = options;
    this.#sources = new VolumeSources(options.api);
  }

  async start(worker: PodWorker, signal: AbortSignal): Promise<Container> {
    const { pod, node, address } = worker;
    const program = programOf(pod);
    const fault = node.host.releaseFault;
    if ((fault === 'agent-dead' && program === 'agent') || (fault === 'pods-crash' && program === undefined)) {
      return crashingContainer();
    }
    const context: PodContext = {
      pod,
      program,
      host: node.host,
      hostSocket: node.socketPath,
      address,
      logFile: this.#options.logFile(pod.metadata.name),
      setReady: (ready) => {
        if (!signal.aborted) worker.setReady(ready);
      },
      prepare: () => this.#prepare(worker, signal),
      spawn: (launch) => this.#spawn(context, launch),
    };
    const container = await (this.#options.runner?.(context) ?? this.#run(context));
    if (container.ports?.size) this.#options.router.endpoints.add(worker);
    return container;
  }

  forget(worker: PodWorker): void {
    this.#options.router.endpoints.delete(worker);
    this.#volumes.get(worker)?.close();
    if (this.#volumes.delete(worker)) rmSync(this.#podDir(worker), { recursive: true, force: true });
  }

  async #run({ pod, program, host, setReady, prepare, spawn }: PodContext): Promise<Container> {
    if (program === undefined) return new InertContainer(pod, setReady);
    const launch = await prepare();
    const args = launch.argv.slice(1);
    await this.#options.beforeStart?.({ program, pod: pod.metadata.name, node: host.name, args, env: launch.env });
    return spawn({ ...launch, argv: [this.#options.nodeBinary, ...args] });
  }

  async #prepare(worker: PodWorker, signal: AbortSignal): Promise<Launch> {
    const { api, router, apiServer, distDir } = this.#options;
    const { pod, node, address } = worker;
    const [spec, program, dir] = [firstContainer(pod), programOf(pod), this.#podDir(worker)];
    const place = { pod, podAddress: address, nodeAddress: node.address };
    await mkdir(dir, { recursive: true });
    signal.throwIfAborted();
    const volumes = this.#volumes.get(worker) ?? new Volumes(join(dir, 'volumes'), place, api, this.#sources);
    this.#volumes.set(worker, volumes);
    await volumes.mounted(signal);

    const ports = new Map<number, number>();
    for (const { containerPort } of spec.ports ?? []) ports.set(containerPort, await freePort(address, containerPort));
    signal.throwIfAborted();

    const mounts = new Map([['/app', distDir]]);
    for (const { name, mountPath, subPath = '' } of spec.volumeMounts ?? []) {
      const hostPath = pod.spec?.volumes?.find((volume) => volume.name === name)?.hostPath?.path;
      const isSocket = hostPath !== undefined && posix.join(hostPath, subPath) === HOST_SOCKET;
      mounts.set(mountPath, isSocket ? node.socketPath : join(volumes.pathOf(name), subPath));
    }
    const translate = ([name, value]: [string, string]): [string, string] => [
      name,
      name.endsWith('_PORT') ? String(ports.get(Number(value)) ?? value) : remapPath(value, mounts),
    ];
    const declared = Object.entries(containerEnv(spec, serviceLinks(router.services.values(), pod), place));
    const bootIdFile = join(dir, 'boot_id');
    writeFileSync(bootIdFile, `${node.host.bootId}\n`);
    const env: Record<string, string> = {
      ...Object.fromEntries(declared.map(translate)),
      HOSTNAME: pod.metadata.name,
      KUBERNETES_SERVICE_HOST: apiServer.host,
      KUBERNETES_SERVICE_PORT: String(apiServer.port),
      LISTEN_ADDRESS: address,
      BOOT_ID_FILE: bootIdFile,
    };
    // Any other socket could be this machine's own.
    if (program === 'agent' && env.HOST_API_SOCKET !== node.socketPath) {
      throw new ContainerConfigError(`HOST_API_SOCKET must name a mount of the host's ${HOST_SOCKET}`);
    }
    const argv = [...(spec.command ?? []), ...(spec.args ?? [])].map((argument) => remapPath(argument, mounts));
    return { argv, env, mounts, ports };
  }

  #spawn({ pod, address, logFile, setReady }: PodContext, { argv, env, ports }: Launch): Container {
    const [command = '', ...args] = argv;
    const running = this.#options.processes.start({ command, args, env, logFile });
    const alive = new AbortController();
    void running.exited.then(() => alive.abort());
    const kill = (): void => running.signal('SIGKILL');
    void runProbes({ spec: firstContainer(pod), address, ports, setReady, kill }, alive.signal);
    return { ...running, ports };
  }

  #podDir({ pod }: PodWorker): string {
    return join(this.#options.scratchDir, 'pods', pod.metadata.uid);
  }
}

function firstContainer(pod: Pod): ContainerSpec {
  return pod.spec?.containers[0] ?? { name: '' };
}
