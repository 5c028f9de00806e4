import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { objectPath, Resources } from '@brupop/kube/paths';
import type { Container } from '../kubelet/container.ts';
import type { ProgramStart } from '../kubelet/runtime.ts';
import type { Sandbox } from '../sandbox.ts';
import { FaultInjector } from './injector.ts';
import { type KeyPair, type Relay, relayOnPort, relayOnSocket, type RelayOptions } from './relay.ts';

type Route = Pick<RelayOptions, 'caller' | 'handle'>;

/** Stands between each of our programs and all that it talks to. Give `beforeStart` to the sandbox. */
export class FaultProxy extends FaultInjector {
  readonly #sandbox: () => Sandbox;
  readonly #relays = new Set<Relay>();
  #sockets = 0;

  constructor(sandbox: () => Sandbox) {
    super();
    this.#sandbox = sandbox;
  }

  /** Each run of a program gets relays of its own, which is how a call is traced to a process. */
  readonly beforeStart = async ({ program, pod, node, env }: ProgramStart): Promise<void> => {
    let container: Container | undefined;
    const route: Route = {
      caller: { program, pod, node, signal: (signal) => container?.signal(signal) },
      handle: (exchange) => {
        container ??= this.#containerOf(pod, () => this.#close(relays));
        return this.handle(exchange);
      },
    };
    const relays = await Promise.all(
      program === 'agent'
        ? [this.#toHost(route, env), this.#toApiserver(route, env)]
        : [this.#toKubernetes(route, env)],
    );
    for (const relay of relays) this.#relays.add(relay);
  };

  close(): void {
    this.#close([...this.#relays]);
  }

  #close(relays: Relay[]): void {
    for (const relay of relays) if (this.#relays.delete(relay)) relay.close();
  }

  #containerOf(pod: string, onExit: () => void): Container | undefined {
    const worker = [...this.#sandbox().kubelets.pods.values()].find((each) => each.pod.metadata.name === pod);
    void worker?.container?.exited.then(onExit);
    return worker?.container;
  }

  async #toKubernetes(route: Route, env: ProgramStart['env']): Promise<Relay> {
    const { host, port, certFile, keyFile } = this.#sandbox().controlPlane;
    const identity = { cert: readFileSync(certFile, 'utf8'), key: readFileSync(keyFile, 'utf8') };
    const target = { host, port, ca: identity.cert };
    const relay = await relayOnPort(host, identity, { ...route, peer: 'kubernetes', target: () => target });
    env.KUBERNETES_SERVICE_PORT = String(relay.port);
    return relay;
  }

  async #toApiserver(route: Route, env: ProgramStart['env']): Promise<Relay> {
    const { BRUPOP_APISERVER_SERVICE_HOST: host, APISERVER_SERVICE_PORT: port, CA_FILE = '' } = env;
    if (!host?.startsWith('127.')) throw new Error('The agent has no loopback address for the apiserver.');
    const servername = `brupop-apiserver.${this.#sandbox().namespace}.svc`;
    const relay = await relayOnPort(host, () => this.#servingCertificate(), {
      ...route,
      peer: 'apiserver',
      target: () => ({ host, port, servername, ca: readFileSync(CA_FILE) }),
    });
    env.APISERVER_SERVICE_PORT = String(relay.port);
    return relay;
  }

  #toHost(route: Route, env: ProgramStart['env']): Promise<Relay> {
    const { socketPath } = this.#sandbox().node(route.caller.node);
    env.HOST_API_SOCKET = join(dirname(socketPath), `relay-${++this.#sockets}.sock`);
    return relayOnSocket(env.HOST_API_SOCKET, { ...route, peer: 'host', target: () => ({ socketPath }) });
  }

  async #servingCertificate(): Promise<KeyPair> {
    const { client, namespace } = this.#sandbox();
    const path = objectPath(Resources.secrets, 'brupop-serving-tls', namespace);
    const { data } = await client.get<{ data: Record<string, string> }>(path);
    const decode = (key: string): string => Buffer.from(data[key] ?? '', 'base64').toString();
    return { cert: decode('tls.crt'), key: decode('tls.key') };
  }
}
