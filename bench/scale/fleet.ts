import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { objectPath, Resources } from '@brupop/kube/paths';
import { DEFAULT_POLICY } from '@brupop/models/names';
import { sleep } from '@brupop/runtime/clock';
import type { Host } from '@brupop/sandbox/host/host';
import { type Program, programOf } from '@brupop/sandbox/kubelet/objects';
import type { ProgramStart } from '@brupop/sandbox/kubelet/runtime';
import { Sandbox } from '@brupop/sandbox/sandbox';
import { nodeBinary } from '@brupop/sandbox/tools/tools';
import { type Usage, usageOf } from '../process-usage.ts';
import { AgentPool } from './agent-pool.ts';
import { fetchText, sumOf } from './http.ts';

export type Server = Exclude<Program, 'agent'>;

export interface FleetOptions {
  size: number;
  progress: (line: string) => void;
  /** Keeps the sandbox's logs there, with a CPU profile of each controller and apiserver that ended by SIGTERM. */
  profileDir?: string | undefined;
}

interface Replica {
  pid: number;
  host: string;
  port: number;
  ready: boolean;
}

/** The chart's two minutes at 5,000 nodes. Smaller fleets check as often in all, so that they find a release sooner. */
const CHECK_MS_PER_NODE = 24;
const SAMPLE_MS = 1000;
/** How soon the agents learn which apiservers are ready, as they would through a Service. */
const ENDPOINTS_MS = 250;
const QUIET_MS = 3000;
const WAIT_MS = 15 * 60_000;

/** A sandbox with the chart's default replicas and pooled agents, whose servers' processes are sampled throughout. */
export class Fleet {
  readonly size: number;
  readonly progress: (line: string) => void;
  sandbox!: Sandbox;
  readonly #pool: AgentPool;
  readonly #profileDir: string | undefined;
  /** By process ID, of those that have ended too. */
  readonly #usage = new Map<number, Usage & { program: Server; peakAnonymousMiB: number }>();
  readonly #holds = new Map<Program, Promise<void>>();

  private constructor({ size, progress, profileDir }: FleetOptions, node: string) {
    this.size = size;
    this.progress = progress;
    this.#profileDir = profileDir;
    this.#pool = new AgentPool(size, node);
  }

  static async run(options: FleetOptions, use: (fleet: Fleet) => Promise<void>): Promise<void> {
    const { size, progress, profileDir } = options;
    const fleet = new Fleet(options, await nodeBinary({ progress }));
    const dir = profileDir ?? (await mkdtemp(join(tmpdir(), 'brupop-scale-')));
    const timers: NodeJS.Timeout[] = [];
    let sandbox: Sandbox | undefined;
    try {
      fleet.sandbox = sandbox = await Sandbox.start({
        ...{ dir, progress, nodes: size, zones: 3, fullSizeNodes: true, operator: false, nodeGraceMs: 40_000 },
        durations: { reboot: 1000 },
        // Kubernetes' own default, since each round copies every Node.
        controlPlaneFlags: { controllerManager: { 'node-monitor-period': '5s' } },
        values: { update_check_interval: `${Math.max(2000, size * CHECK_MS_PER_NODE)}ms` },
        runner: fleet.#pool.runner,
        beforeStart: (start) => fleet.#beforeStart(start),
      });
      timers.push(
        setInterval(() => fleet.#sample(), SAMPLE_MS),
        setInterval(
          () => fleet.#pool.setApiservers(fleet.replicas('apiserver').filter(({ ready }) => ready)),
          ENDPOINTS_MS,
        ),
      );
      await Promise.race([fleet.#install().then(() => use(fleet)), fleet.#pool.failure]);
      if (profileDir)
        for (const program of ['controller', 'apiserver'] as const) await fleet.takeDown(program, 'SIGTERM');
    } finally {
      timers.forEach(clearInterval);
      await sandbox?.stop();
      fleet.#pool.close();
      if (!profileDir) await rm(dir, { recursive: true, force: true });
    }
  }

  get hosts(): Host[] {
    return [...this.sandbox.kubelets.nodes.values()].map(({ host }) => host);
  }

  replicas(program: Server): Replica[] {
    return [...this.sandbox.kubelets.pods.values()].flatMap(({ pod, container, address, state }) => {
      if (container?.pid === undefined || programOf(pod) !== program) return [];
      const [port = 0] = container.ports?.values() ?? [];
      return [{ pid: container.pid, host: address, port, ready: state.ready && !pod.metadata.deletionTimestamp }];
    });
  }

  urls(program: Server): string[] {
    return this.replicas(program).map(
      ({ host, port }) => `${program === 'apiserver' ? 'https' : 'http'}://${host}:${port}`,
    );
  }

  /** Summed over the replicas that answer. */
  async metric(program: Server, name: string, labels?: Record<string, string>): Promise<number> {
    const pages = await Promise.all(this.urls(program).map((url) => fetchText(`${url}/metrics`).catch(() => '')));
    return sumOf(pages.join('\n'), name, labels);
  }

  kubernetesMetrics(): Promise<string> {
    const { server, token } = this.sandbox.controlPlane.access('admin');
    return fetchText(`${server}/metrics`, { token });
  }

  /** By process ID, for every process that the program has had. */
  usage(program: Server): Map<number, Usage & { peakAnonymousMiB: number }> {
    this.#sample();
    return new Map([...this.#usage].filter(([, usage]) => usage.program === program));
  }

  /** Of all three programs, or of those whose pod names start with `prefix`. */
  async logLines(prefix = ''): Promise<string[]> {
    const { logs } = this.sandbox.files;
    const lines: string[][] = [];
    for (const file of (await readdir(logs)).filter((name) => name.startsWith(prefix))) {
      lines.push((await readFile(join(logs, file), 'utf8')).split('\n').filter(Boolean));
    }
    return lines.flat();
  }

  /** Ends every replica, and keeps them from starting again until the returned function is called. */
  async takeDown(program: Server, signal: NodeJS.Signals): Promise<() => void> {
    let release: () => void;
    this.#holds.set(program, new Promise((resolve) => (release = resolve)));
    this.#sample();
    for (const { pid } of this.replicas(program)) process.kill(pid, signal);
    await this.until(`the ${program} to end`, () => this.replicas(program).length === 0, 50);
    return () => release();
  }

  /** Polls, because a watch of the whole fleet would compete with what is being measured. */
  async until(
    what: string,
    isDone: () => boolean | Promise<boolean>,
    everyMs = 500,
    timeoutMs = WAIT_MS,
  ): Promise<void> {
    const deadline = Date.now() + timeoutMs;
    while (!(await isDone())) {
      if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}.`);
      await sleep(everyMs, this.sandbox.signal);
      this.sandbox.signal.throwIfAborted();
    }
  }

  async writesSince(time: number): Promise<number> {
    return (await this.sandbox.referee?.writesSince(time))?.length ?? NaN;
  }

  untilSilent(): Promise<void> {
    return this.until('the last writes', async () => (await this.writesSince(Date.now() - QUIET_MS)) === 0, 1000);
  }

  untilUpToDate(): Promise<void> {
    const upToDate = (): Promise<number> => this.metric('controller', 'brupop_nodes', { reason: 'UpToDate' });
    return this.until('every node to be up to date', async () => (await upToDate()) === this.size, 1000);
  }

  async #install(): Promise<void> {
    this.progress('Installing the operator');
    await this.sandbox.installOperator();
    await this.untilUpToDate();
    const spec = { budget: { maxUnavailable: '10%' } };
    await this.sandbox.client.patch(objectPath(Resources.policies, DEFAULT_POLICY), { spec });
  }

  async #beforeStart({ program, pod, args }: ProgramStart): Promise<void> {
    const name = `${pod}-${Date.now()}.cpuprofile`;
    if (this.#profileDir) args.unshift('--cpu-prof', `--cpu-prof-dir=${this.#profileDir}`, `--cpu-prof-name=${name}`);
    await this.#holds.get(program);
  }

  #sample(): void {
    for (const program of ['controller', 'apiserver'] as const) {
      for (const { pid } of this.replicas(program)) this.#sampleProcess(program, pid);
    }
  }

  #sampleProcess(program: Server, pid: number): void {
    const before = this.#usage.get(pid);
    try {
      const usage = usageOf(pid);
      this.#usage.set(pid, {
        ...usage,
        program,
        // The threads of a process that is exiting take their time with them.
        cpuMs: Math.max(usage.cpuMs, before?.cpuMs ?? 0),
        peakAnonymousMiB: Math.max(usage.anonymousMiB, before?.peakAnonymousMiB ?? 0),
      });
    } catch {
      // It has just ended, and its last sample stands.
    }
  }
}
