import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import type { V1ConfigMapProjection, V1ServiceAccountTokenProjection, V1Volume } from '@kubernetes/client-node';
import { objectPath, Resources } from '@brupop/kube/paths';
import type { Json } from '@brupop/kube/wire';
import { sleep } from '@brupop/runtime/clock';
import type { KubeletApi } from './api.ts';
import { fieldValue, type PodPlace } from './environment.ts';
import { type Files, writeVolume } from './volume-files.ts';
import type { SourceKind, VolumeSources } from './volume-sources.ts';

/** Some of a volume's files, or undefined while they cannot be had. */
type Part = () => Files | undefined;

/** A kubelet replaces a token when this much of its life has passed. */
const TOKEN_REFRESH = 0.8;
const TOKEN_RETRY_MS = 500;

/** The volumes of one pod, as folders that are kept up to date until `close`. */
export class Volumes {
  readonly #dir: string;
  readonly #place: PodPlace;
  readonly #api: KubeletApi;
  readonly #sources: VolumeSources;
  readonly #missing = new Set<string>();
  readonly #events = new EventEmitter<{ written: [] }>();
  readonly #closed = new AbortController();

  constructor(dir: string, place: PodPlace, api: KubeletApi, sources: VolumeSources) {
    this.#dir = dir;
    this.#place = place;
    this.#api = api;
    this.#sources = sources;
    for (const volume of place.pod.spec?.volumes ?? []) this.#mount(volume);
  }

  pathOf(volume: string): string {
    return join(this.#dir, volume);
  }

  async mounted(signal: AbortSignal): Promise<void> {
    while (this.#missing.size > 0) await once(this.#events, 'written', { signal });
  }

  close(): void {
    this.#closed.abort();
  }

  #mount(volume: Json<V1Volume>): void {
    const parts: Part[] = [];
    const write = (): void => {
      const contents = parts.map((part) => part());
      // A volume keeps its old files when its source is deleted.
      if (this.#closed.signal.aborted || !contents.every((files) => files !== undefined)) return;
      writeVolume(this.pathOf(volume.name), new Map(contents.flatMap((files) => [...files])));
      this.#missing.delete(volume.name);
      this.#events.emit('written');
    };
    const projections = volume.projected?.sources ?? [
      { ...volume, secret: volume.secret && { ...volume.secret, name: volume.secret.secretName } },
    ];
    for (const { secret, configMap, downwardAPI, serviceAccountToken } of projections) {
      if (secret) parts.push(this.#objectPart('secrets', secret, write));
      if (configMap) parts.push(this.#objectPart('configMaps', configMap, write));
      if (serviceAccountToken) parts.push(this.#tokenPart(serviceAccountToken, write));
      for (const { path, fieldRef } of downwardAPI?.items ?? []) {
        const files = new Map([[path, fieldValue(fieldRef?.fieldPath ?? '', this.#place)]]);
        parts.push(() => files);
      }
    }
    this.#missing.add(volume.name);
    write();
  }

  #objectPart(
    kind: SourceKind,
    { name = '', items, optional }: Json<V1ConfigMapProjection>,
    changed: () => void,
  ): Part {
    const source = this.#sources.get(kind, this.#place.pod.metadata.namespace ?? '', name);
    source.on('change', changed);
    this.#closed.signal.addEventListener('abort', () => source.off('change', changed));
    return () => {
      const files = source.files ?? (optional && source.synced ? (new Map() as Files) : undefined);
      if (files === undefined || items === undefined) return files;
      const chosen: Files = new Map();
      for (const { key, path } of items) {
        const content = files.get(key);
        if (content !== undefined) chosen.set(path, content);
        else if (!optional) return undefined;
      }
      return chosen;
    };
  }

  #tokenPart(
    { audience, path, expirationSeconds = 3600 }: Json<V1ServiceAccountTokenProjection>,
    changed: () => void,
  ): Part {
    const { metadata, spec } = this.#place.pod;
    const { signal } = this.#closed;
    const url = objectPath(
      Resources.serviceAccounts,
      spec?.serviceAccountName ?? 'default',
      metadata.namespace,
      'token',
    );
    const boundObjectRef = { apiVersion: 'v1', kind: 'Pod', name: metadata.name, uid: metadata.uid };
    const body = { spec: { audiences: audience ? [audience] : [], expirationSeconds, boundObjectRef } };
    let files: Files | undefined;
    const keepFresh = async (): Promise<void> => {
      while (!signal.aborted) {
        const issued = await this.#api.persist(() => this.#api.client.create<{ status: { token: string } }>(url, body));
        if (issued) {
          files = new Map([[path, issued.status.token]]);
          changed();
        }
        await sleep(issued ? expirationSeconds * 1000 * TOKEN_REFRESH : TOKEN_RETRY_MS, signal);
      }
    };
    void keepFresh();
    return () => files;
  }
}
