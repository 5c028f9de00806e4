import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sleep } from '@brupop/runtime/clock';
import { SandboxError } from '../errors.ts';
import type { SandboxFiles } from '../files.ts';
import { type Addresses, freePort } from '../system/addresses.ts';
import { answersOk } from '../system/answers-ok.ts';
import { logTail } from '../system/log-tail.ts';
import type { Processes, RunningProcess } from '../system/processes.ts';
import type { KubernetesTools } from '../tools/tools.ts';
import { type Access, type User, writeKubeconfig, writeSigningKey, writeTokens } from './identities.ts';

export interface ControlPlaneOptions {
  tools: KubernetesTools;
  files: SandboxFiles;
  scratchDir: string;
  addresses: Pick<Addresses, 'controlPlane' | 'serviceRange'>;
  /** For nodes that are real, and so need what the sandbox otherwise does itself, or that are very many. */
  flags?: { apiserver?: Flags; controllerManager?: Flags };
  processes: Processes;
  /** Without one, there is no audit log. */
  auditPolicy: object | undefined;
  signal: AbortSignal;
  /** A program has ended by itself. */
  onFailure: (error: SandboxError) => void;
}

type Flags = Record<string, string | number | boolean>;

/** Not the endpoint controllers: the API server refuses loopback endpoints, and the sandbox routes Services itself. */
const CONTROLLERS = [
  ...['deployment', 'replicaset', 'replicationcontroller', 'daemonset', 'statefulset', 'job', 'cronjob'],
  ...['disruption', 'garbagecollector', 'podgc', 'ttl-after-finished', 'namespace', 'resourcequota'],
  ...['serviceaccount', 'root-ca-cert-publisher', 'clusterrole-aggregation', 'nodelifecycle'],
  ...['taint-eviction-controller', 'persistentvolume-binder', 'pvc-protection', 'pv-protection'],
];

const CLIENT_FLAGS = { 'leader-elect': false, 'secure-port': 0, 'kube-api-qps': 2000, 'kube-api-burst': 4000 };
const START_TIMEOUT_MS = 180_000;
const POLL_MS = 50;

/** A real etcd, API server, controller manager and scheduler, on one loopback address. */
export class ControlPlane {
  readonly host: string;
  port = 0;
  /** The API server's certificate, followed by its CA's. */
  readonly certFile: string;
  readonly keyFile: string;
  readonly #options: ControlPlaneOptions;
  #tokens: Partial<Record<User, string>> = {};
  #etcdUrl = '';
  #apiServer: RunningProcess | undefined;
  readonly #expectedToEnd = new WeakSet<RunningProcess>();

  constructor(options: ControlPlaneOptions) {
    this.#options = options;
    this.host = options.addresses.controlPlane;
    this.certFile = this.#path('apiserver.crt');
    this.keyFile = this.#path('apiserver.key');
  }

  get url(): string {
    return `https://${this.host}:${this.port}`;
  }

  get apiServerPid(): number | undefined {
    return this.#apiServer?.pid;
  }

  access(user: User): Access {
    return { server: this.url, token: this.#tokens[user] ?? '', ca: readFileSync(this.certFile, 'utf8') };
  }

  async start(): Promise<void> {
    const { tools, files, auditPolicy } = this.#options;
    this.#tokens = await writeTokens(this.#path('tokens.csv'));
    await writeSigningKey(this.#path('service-accounts.key'));
    if (auditPolicy) await writeFile(this.#path('audit-policy.json'), JSON.stringify(auditPolicy));
    await this.#startEtcd();
    this.port = await freePort(this.host);
    await this.startApiServer();

    await writeKubeconfig(files.kubeconfig, this.access('admin'));
    for (const user of ['controllerManager', 'scheduler'] as const) {
      await writeKubeconfig(this.#path(`${user}.kubeconfig`), this.access(user));
    }
    this.#launch('kube-scheduler', tools.scheduler, {
      ...CLIENT_FLAGS,
      kubeconfig: this.#path('scheduler.kubeconfig'),
    });
    this.#launch('kube-controller-manager', tools.controllerManager, {
      ...CLIENT_FLAGS,
      kubeconfig: this.#path('controllerManager.kubeconfig'),
      controllers: CONTROLLERS.join(','),
      'root-ca-file': this.certFile,
      // The simulated nodes send no heartbeats, and say for themselves when they are lost.
      'node-monitor-grace-period': '8760h',
      'node-monitor-period': '1s',
      'node-eviction-rate': 100,
      // This etcd is too old for streamed lists, so each would fail and be repeated.
      'feature-gates': 'WatchListClient=false',
      ...this.#options.flags?.controllerManager,
    });
  }

  /** Kills it, as a crash would. What it has stored stays. */
  async stopApiServer(): Promise<void> {
    const running = this.#apiServer;
    if (running === undefined) return;
    this.#apiServer = undefined;
    this.#expectedToEnd.add(running);
    running.signal('SIGKILL');
    await running.exited;
  }

  async startApiServer(): Promise<void> {
    const { tools, files, addresses, auditPolicy } = this.#options;
    this.#apiServer ??= this.#launch('kube-apiserver', tools.apiserver, {
      'etcd-servers': this.#etcdUrl,
      'bind-address': this.host,
      'advertise-address': this.host,
      'secure-port': this.port,
      // The API server dials a webhook's ClusterIP by itself, so this has to be on loopback.
      'service-cluster-ip-range': addresses.serviceRange,
      'endpoint-reconciler-type': 'none',
      'cert-dir': files.internal,
      'token-auth-file': this.#path('tokens.csv'),
      'authorization-mode': 'Node,RBAC',
      'service-account-issuer': 'https://kubernetes.default.svc',
      'service-account-key-file': this.#path('service-accounts.key'),
      'service-account-signing-key-file': this.#path('service-accounts.key'),
      'allow-privileged': true,
      profiling: false,
      ...this.#options.flags?.apiserver,
      ...(auditPolicy && {
        'audit-policy-file': this.#path('audit-policy.json'),
        'audit-log-path': files.auditLog,
        'audit-log-mode': 'blocking',
        'audit-log-maxsize': 1_000_000,
      }),
    });
    await this.#untilHealthy('kube-apiserver', `${this.url}/readyz`, {
      authorization: `Bearer ${this.#tokens.admin ?? ''}`,
    });
  }

  async restartApiServer(): Promise<void> {
    await this.stopApiServer();
    await this.startApiServer();
  }

  async #startEtcd(): Promise<void> {
    const { tools, scratchDir } = this.#options;
    this.#etcdUrl = `http://${this.host}:${await freePort(this.host)}`;
    this.#launch('etcd', tools.etcd, {
      'data-dir': join(scratchDir, 'etcd'),
      'listen-client-urls': this.#etcdUrl,
      'advertise-client-urls': this.#etcdUrl,
      'listen-peer-urls': `http://${this.host}:0`,
      'unsafe-no-fsync': true,
      // A lone member still waits for one election.
      'heartbeat-interval': 20,
      'election-timeout': 100,
      'quota-backend-bytes': 8 * 2 ** 30,
    });
    await this.#untilHealthy('etcd', `${this.#etcdUrl}/health`);
  }

  #launch(name: string, command: string, flags: Flags): RunningProcess {
    const { processes, signal, onFailure } = this.#options;
    const logFile = this.#path(`${name}.log`);
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${String(value)}`);
    const env = { GOGC: '200', ...(process.arch === 'arm64' && { ETCD_UNSUPPORTED_ARCH: 'arm64' }) };
    const running = processes.start({ command, args, env, logFile });
    void running.exited.then(({ code }) => {
      if (signal.aborted || this.#expectedToEnd.has(running)) return;
      onFailure(new SandboxError(`${name} ended with status ${code}. ${logFile} ends: ${logTail(logFile, 3)}`));
    });
    return running;
  }

  async #untilHealthy(name: string, url: string, headers?: Record<string, string>): Promise<void> {
    const { signal } = this.#options;
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!(await answersOk(url, 5000, headers))) {
      if (Date.now() > deadline) throw new SandboxError(`${name} did not start; see ${this.#path(`${name}.log`)}.`);
      await sleep(POLL_MS, signal);
      signal.throwIfAborted();
    }
  }

  #path(name: string): string {
    return join(this.#options.files.internal, name);
  }
}
