import { WatchCache } from '@brupop/kube/cache';
import type { KubeClient } from '@brupop/kube/client';
import { mergePatchBetween } from '@brupop/kube/merge-patch';
import { objectPath, type Resource, Resources } from '@brupop/kube/paths';
import type { KubeObject } from '@brupop/kube/wire';
import { CA_CONFIG_MAP, CA_SECRET, SERVING_SECRET, SHADOW_CRD } from '@brupop/models/names';
import type { Logger } from '@brupop/runtime/log';
import type { Files, StoredFiles } from './holdings.ts';

export interface ObjectsOptions {
  client: KubeClient;
  logger: Logger;
  namespace: string;
  onChange: () => void;
}

/** The parts that we use of a Secret, a ConfigMap or a CRD. */
interface Holder extends KubeObject {
  data?: Files;
  spec?: { conversion?: { webhook?: { clientConfig?: { caBundle?: string } } } };
}

/** One named object, watched, and only ever changed from the state in which it was seen. */
class Watched {
  readonly cache: WatchCache<Holder, Holder>;
  readonly #client: KubeClient;
  readonly #resource: Resource;
  readonly #name: string;
  readonly #path: string;

  constructor({ client, logger, onChange }: ObjectsOptions, resource: Resource, name: string, namespace?: string) {
    this.#client = client;
    this.#resource = resource;
    this.#name = name;
    this.#path = objectPath(resource, name, namespace);
    const trim = ({ metadata, data, spec }: Holder): Holder => ({
      metadata,
      data,
      spec: { conversion: spec?.conversion },
    });
    this.cache = new WatchCache({ client, logger, resource, name, namespace, trim, onChange, onHealth: onChange });
  }

  get object(): Holder | undefined {
    return this.cache.get(this.#name);
  }

  /** The writer is bound to the object as it is now, on which the decision is about to be made. */
  writer(signal: AbortSignal): {
    patch: (patch: object) => Promise<void>;
    put: (data: Files, rest?: object) => Promise<void>;
  } {
    const seen = this.object;
    const patch = async (fields: object): Promise<void> => {
      const metadata = { resourceVersion: seen?.metadata.resourceVersion };
      this.cache.observe(await this.#client.patch(this.#path, { metadata, ...fields }, { signal }));
    };
    const put = async (data: Files, rest?: object): Promise<void> => {
      if (seen !== undefined) return patch({ data: mergePatchBetween(seen.data, { ...seen.data, ...data }) });
      // By apply, because RBAC cannot restrict a POST to a name.
      const { apiVersion, kind } = this.#resource;
      const metadata = { name: this.#name, labels: { 'app.kubernetes.io/part-of': 'brupop' } };
      this.cache.observe(
        await this.#client.apply(this.#path, { apiVersion, kind, metadata, data, ...rest }, { signal }),
      );
    };
    return { patch, put };
  }
}

export interface Snapshot {
  files: StoredFiles;
  writeCa: (files: Files) => Promise<void>;
  writeServing: (files: Files) => Promise<void>;
  writeAgentBundle: (text: string) => Promise<void>;
  writeWebhookBundle: (text: string) => Promise<void>;
}

/** The four objects that hold certificates. */
export class CertificateObjects {
  readonly #ca: Watched;
  readonly #serving: Watched;
  readonly #agentBundle: Watched;
  readonly #crd: Watched;
  readonly #watched: Watched[];

  /** With `mirrorOnly`, the CA's Secret and the CRD are cert-manager's business, and are not even read. */
  constructor(options: ObjectsOptions, mirrorOnly: boolean) {
    this.#ca = new Watched(options, Resources.secrets, CA_SECRET, options.namespace);
    this.#serving = new Watched(options, Resources.secrets, SERVING_SECRET, options.namespace);
    this.#agentBundle = new Watched(options, Resources.configMaps, CA_CONFIG_MAP, options.namespace);
    this.#crd = new Watched(options, Resources.crds, SHADOW_CRD);
    this.#watched = [this.#serving, this.#agentBundle, ...(mirrorOnly ? [] : [this.#ca, this.#crd])];
  }

  /** Until then, an object that seems to be missing may not be. */
  get current(): boolean {
    return this.#watched.every(({ cache }) => cache.health.unbroken);
  }

  async watch(signal: AbortSignal): Promise<void> {
    await Promise.all(this.#watched.map(({ cache }) => cache.run(signal)));
  }

  snapshot(signal: AbortSignal): Snapshot {
    const ca = this.#ca.writer(signal);
    const serving = this.#serving.writer(signal);
    const agentBundle = this.#agentBundle.writer(signal);
    const crd = this.#crd.writer(signal);
    const webhook = this.#crd.object?.spec?.conversion?.webhook;
    return {
      files: {
        ca: mapFiles(this.#ca.object?.data, decode),
        serving: mapFiles(this.#serving.object?.data, decode),
        agentBundle: this.#agentBundle.object?.data?.['ca.crt'],
        webhookBundle: webhook && decode(webhook.clientConfig?.caBundle ?? ''),
      },
      writeCa: (files) => ca.put(mapFiles(files, encode)),
      writeServing: (files) => serving.put(mapFiles(files, encode), { type: 'kubernetes.io/tls' }),
      writeAgentBundle: (text) => agentBundle.put({ 'ca.crt': text }),
      writeWebhookBundle: (text) =>
        crd.patch({ spec: { conversion: { webhook: { clientConfig: { caBundle: encode(text) } } } } }),
    };
  }
}

function mapFiles(files: Files | undefined, convert: (text: string) => string): Files {
  return Object.fromEntries(Object.entries(files ?? {}).map(([name, text]) => [name, text && convert(text)]));
}

function encode(text: string): string {
  return Buffer.from(text).toString('base64');
}

function decode(base64: string): string {
  return Buffer.from(base64, 'base64').toString();
}
