import { EventEmitter } from 'node:events';
import { Resources } from '@brupop/kube/paths';
import type { KubeObject } from '@brupop/kube/wire';
import { follow } from '../follow.ts';
import type { KubeletApi } from './api.ts';
import type { Files } from './volume-files.ts';

export type SourceKind = 'secrets' | 'configMaps';

/** One Secret or ConfigMap. */
export class Source extends EventEmitter<{ change: [] }> {
  /** Undefined while the object does not exist. */
  files: Files | undefined;
  synced = false;
}

/** Watches each object that some pod mounts, once, however many pods do. */
export class VolumeSources {
  readonly #api: KubeletApi;
  readonly #sources = new Map<string, Source>();

  constructor(api: KubeletApi) {
    this.#api = api;
  }

  get(kind: SourceKind, namespace: string, name: string): Source {
    const key = `${kind}/${namespace}/${name}`;
    const known = this.#sources.get(key);
    if (known) return known;
    const source = new Source().setMaxListeners(0);
    this.#sources.set(key, source);
    const set = (files: Files | undefined): void => {
      source.files = files;
      source.emit('change');
    };
    const encoding = kind === 'secrets' ? 'base64' : 'utf8';
    follow<KubeObject & { data?: Record<string, string> }>(this.#api, {
      resource: Resources[kind],
      namespace,
      name,
      onChange: ({ data = {} }) =>
        set(new Map(Object.entries(data).map(([file, text]) => [file, Buffer.from(text, encoding)]))),
      onDelete: () => set(undefined),
    }).then(
      () => {
        source.synced = true;
        source.emit('change');
      },
      () => undefined,
    );
    return source;
  }
}
