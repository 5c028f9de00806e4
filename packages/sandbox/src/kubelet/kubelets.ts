import { join } from 'node:path';
import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import { errorText } from '@brupop/runtime/errors';
import { SandboxError } from '../errors.ts';
import { follow } from '../follow.ts';
import type { Host, HostOptions } from '../host/host.ts';
import { type HostServer, serveHost } from '../host/server.ts';
import type { Addresses } from '../system/addresses.ts';
import { HOST_ANNOTATION } from './annotations.ts';
import type { KubeletApi } from './api.ts';
import { DEFAULT_ALLOCATABLE, kubeletLabels, providerId, UPDATE_LABEL, ZONE_LABEL } from './node-object.ts';
import { SimulatedNode } from './node.ts';
import type { Node, Pod } from './objects.ts';
import { type PodRuntime, PodWorker } from './pod-worker.ts';

export type HostChoices = Pick<HostOptions, 'name'> &
  Partial<Pick<HostOptions, 'version' | 'variant' | 'arch' | 'settings' | 'durations'>>;

export interface NodeOptions extends Partial<HostChoices> {
  zone?: string;
  /** Opted in to updates, which is the default. */
  labelled?: boolean;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  taints?: { key: string; value?: string; effect: string }[];
  allocatable?: Record<string, string>;
}

export interface KubeletsOptions {
  api: KubeletApi;
  runtime: PodRuntime;
  addresses: Addresses;
  socketDir: string;
  kubeletVersion: string;
  graceMs: number;
  fullSizeNodes: boolean;
  newHost: (choices: HostChoices) => Host;
}

/** Gives every Node a host and a kubelet, and hands each pod to the right one. Two watches serve them all. */
export class Kubelets {
  /** By name. */
  readonly nodes = new Map<string, SimulatedNode>();
  /** By UID. */
  readonly pods = new Map<string, PodWorker>();
  readonly #options: KubeletsOptions;
  readonly #servers = new Map<SimulatedNode, Promise<HostServer>>();
  /** Pods that were seen before their Node, by UID. */
  readonly #homeless = new Map<string, Pod>();
  /** UIDs of Nodes whose host is gone, so that a late event does not give them another. */
  readonly #departed = new Set<string | undefined>();
  #sockets = 0;

  constructor(options: KubeletsOptions) {
    this.#options = options;
  }

  async start(): Promise<void> {
    const { api } = this.#options;
    await Promise.all([
      follow<Node>(api, {
        resource: Resources.nodes,
        keep: ({ metadata, spec, status }) => ({ metadata, spec, status: { ...status, images: undefined } }),
        onChange: (node) => this.#nodeChanged(node),
        onDelete: (node) => this.#nodeDeleted(node),
      }),
      follow<Pod>(api, {
        resource: Resources.pods,
        fieldSelector: 'spec.nodeName!=',
        onChange: (pod) => this.#podChanged(pod),
        onDelete: (pod) => this.#podDeleted(pod),
      }),
    ]);
  }

  async join(options: NodeOptions & { name: string; zone: string }): Promise<SimulatedNode> {
    const { name, zone, labelled = true, annotations, taints } = options;
    const { client, signal } = this.#options.api;
    if (this.nodes.has(name)) throw new SandboxError(`There is a node named ${name} already.`);
    const node = this.#add(options, options.allocatable);
    const labels = { ...kubeletLabels(node.host), [ZONE_LABEL]: zone, ...(labelled && { [UPDATE_LABEL]: '2.0.0' }) };
    const object = {
      metadata: { name, labels: { ...labels, ...options.labels }, annotations },
      spec: { providerID: providerId(node.host, zone), taints },
      status: node.status,
    };
    try {
      await this.#servers.get(node);
      node.uid = (await client.create<Node>(collectionPath(Resources.nodes), object, { signal })).metadata.uid;
    } catch (error) {
      await this.remove(node);
      throw error;
    }
    return node;
  }

  /** Ends a host whose Node is gone. Its pods are deleted at once, where Kubernetes would take a minute. */
  async remove(node: SimulatedNode): Promise<void> {
    if (this.nodes.get(node.name) !== node) return;
    const pods = [...node.pods];
    await Promise.all([this.#unplug(node), ...pods.map((pod) => pod.deleteObject())]);
  }

  async close(): Promise<void> {
    await Promise.all([...this.nodes.values()].map((node) => this.#unplug(node)));
  }

  async #unplug(node: SimulatedNode): Promise<void> {
    const server = this.#servers.get(node);
    this.#servers.delete(node);
    this.nodes.delete(node.name);
    this.#departed.add(node.uid);
    node.remove();
    for (const { pod } of node.pods) this.pods.delete(pod.metadata.uid);
    await server?.then(
      (listening) => listening.close(),
      () => undefined,
    );
  }

  #add(choices: HostChoices, allocatable?: Record<string, string>): SimulatedNode {
    const { api, addresses, socketDir, kubeletVersion, graceMs, fullSizeNodes: fullSize, newHost } = this.#options;
    const host = newHost(choices);
    const address = addresses.nextNode();
    const facts = { host, address, kubeletVersion, fullSize, allocatable: { ...DEFAULT_ALLOCATABLE, ...allocatable } };
    // Not named after the node: the path of a socket has to fit in 107 bytes.
    const node = new SimulatedNode(facts, join(socketDir, `${++this.#sockets}.sock`), graceMs, api);
    this.nodes.set(node.name, node);
    this.#servers.set(node, serveHost(host, node.socketPath));
    for (const pod of this.#homeless.values()) if (pod.spec?.nodeName === node.name) this.#podChanged(pod);
    return node;
  }

  #nodeChanged(object: Node): void {
    const { name, uid, annotations } = object.metadata;
    if (this.nodes.has(name) || annotations?.[HOST_ANNOTATION] === 'none' || this.#departed.has(uid)) return;
    this.#adopt(object).catch((error: unknown) =>
      this.#options.api.logger.warn(`${name} has no host: ${errorText(error)}`),
    );
  }

  /** Somebody has created a Node object. What it already says of itself is kept. */
  async #adopt({ metadata: { name, uid, labels }, spec, status }: Node): Promise<void> {
    const { api } = this.#options;
    const [, version, variant] =
      /^Bottlerocket OS (\d+\.\d+\.\d+) \((.+)\)$/.exec(status?.nodeInfo?.osImage ?? '') ?? [];
    const arch = labels?.['kubernetes.io/arch'] === 'arm64' ? 'aarch64' : undefined;
    const node = this.#add({ name, version, variant, arch }, status?.allocatable);
    node.uid = uid;
    await this.#servers.get(node);
    const missing = Object.entries(kubeletLabels(node.host)).filter(([key]) => labels?.[key] === undefined);
    const patch = {
      metadata: { uid, labels: Object.fromEntries(missing) },
      spec: { providerID: spec?.providerID ?? providerId(node.host, labels?.[ZONE_LABEL]) },
    };
    await node.report();
    await api.persist(() => api.client.patch(objectPath(Resources.nodes, name), patch));
  }

  #nodeDeleted({ metadata: { name, uid } }: Node): void {
    const node = this.nodes.get(name);
    if (node?.uid === uid) void this.remove(node);
  }

  #podChanged(pod: Pod): void {
    const { api, addresses, runtime } = this.#options;
    const { uid } = pod.metadata;
    const node = this.nodes.get(pod.spec?.nodeName ?? '');
    if (node === undefined) {
      this.#homeless.set(uid, pod);
      return;
    }
    this.#homeless.delete(uid);
    const worker = this.pods.get(uid) ?? new PodWorker(pod, node, addresses.nextPod(), api, runtime);
    this.pods.set(uid, worker);
    node.pods.add(worker);
    worker.update(pod);
  }

  #podDeleted({ metadata: { uid } }: Pod): void {
    const worker = this.pods.get(uid);
    this.#homeless.delete(uid);
    this.pods.delete(uid);
    worker?.node.pods.delete(worker);
    worker?.remove();
  }
}
