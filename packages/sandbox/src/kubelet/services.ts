import { connect, createServer, type Server, type Socket } from 'node:net';
import { errorText } from '@brupop/runtime/errors';
import type { Logger } from '@brupop/runtime/log';
import { listen } from '../system/addresses.ts';
import type { Service } from './objects.ts';
import type { PodWorker } from './pod-worker.ts';
import { containerPort } from './probes.ts';

/** Stands in for kube-proxy: a listener on each ClusterIP and port passes connections to ready pods in turn. */
export class ServiceRouter {
  /** By UID. */
  readonly services = new Map<string, Service>();
  /** The pods that have a process with a port. */
  readonly endpoints = new Set<PodWorker>();
  /** By the Service's UID, then by port. */
  readonly #listeners = new Map<string, Map<number, Server>>();
  readonly #sockets = new Set<Socket>();
  readonly #logger: Logger;
  #turn = 0;

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  update(service: Service): void {
    const { uid, name } = service.metadata;
    const { clusterIP = '', selector, ports = [] } = service.spec ?? {};
    this.services.set(uid, service);
    const wanted = selector && clusterIP.startsWith('127.') ? ports.filter(({ protocol }) => protocol === 'TCP') : [];
    const before = this.#listeners.get(uid) ?? new Map<number, Server>();
    const open = (port: number): Server => {
      const server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => this.#route(client, uid, port));
      listen(server, clusterIP, port).catch((error: unknown) => {
        this.#logger.warn(`Service ${name} is not routed: ${errorText(error)}`);
      });
      return server;
    };
    const after = new Map(wanted.map(({ port }) => [port, before.get(port) ?? open(port)]));
    for (const [port, server] of before) if (!after.has(port)) server.close();
    this.#listeners.set(uid, after);
  }

  delete({ metadata: { uid } }: Service): void {
    for (const server of this.#listeners.get(uid)?.values() ?? []) server.close();
    this.#listeners.delete(uid);
    this.services.delete(uid);
  }

  close(): void {
    for (const service of this.services.values()) this.delete(service);
    for (const socket of this.#sockets) socket.destroy();
  }

  #route(client: Socket, uid: string, port: number): void {
    const service = this.services.get(uid);
    const targets = service ? [...this.endpoints].flatMap((worker) => targetOf(worker, service, port) ?? []) : [];
    const target = targets[this.#turn++ % targets.length];
    if (target === undefined) {
      client.on('error', () => undefined).resetAndDestroy();
      return;
    }
    const pod = connect({ ...target, noDelay: true, allowHalfOpen: true });
    for (const [from, to] of [
      [client, pod],
      [pod, client],
    ] as const) {
      this.#sockets.add(from);
      from.on('error', () => to.destroy()).on('close', () => this.#sockets.delete(from));
      from.pipe(to);
    }
  }
}

function targetOf(worker: PodWorker, service: Service, port: number): { host: string; port: number } | undefined {
  const { metadata, spec } = worker.pod;
  const selected =
    metadata.namespace === service.metadata.namespace &&
    Object.entries(service.spec?.selector ?? {}).every(([key, value]) => metadata.labels?.[key] === value);
  if (!selected || !worker.state.ready || worker.node.isLost || metadata.deletionTimestamp) return undefined;
  const targetPort = service.spec?.ports?.find((each) => each.port === port)?.targetPort ?? port;
  const declared = spec?.containers[0] && containerPort(spec.containers[0], targetPort);
  const real = worker.container?.ports?.get(declared ?? 0);
  return real === undefined ? undefined : { host: worker.address, port: real };
}
