import type { Metadata } from '@brupop/models/primitives';

/** A model of `@kubernetes/client-node` as the API server sends it: times are strings. */
export type Json<Model> = Model extends Date
  ? string
  : Model extends (infer Item)[]
    ? Json<Item>[]
    : Model extends object
      ? { [Key in keyof Model]: Json<Model[Key]> }
      : Model;

/** A model that was read from the API server, so it has a name, a UID and a resourceVersion: `Stored<V1Node>`. */
export type Stored<Model extends { metadata?: object }> = Omit<Json<Model>, 'metadata'> & {
  metadata: Json<NonNullable<Model['metadata']>> & Metadata;
};

export interface KubeObject {
  metadata: Metadata;
}

export interface ListPage<Item> {
  metadata: { resourceVersion: string; continue?: string };
  items: Item[];
}

export interface StatusDetails {
  name?: string;
  kind?: string;
  causes?: { reason?: string; message?: string; field?: string }[];
  retryAfterSeconds?: number;
}

export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: StatusDetails;
}

export type WatchEvent<Item> =
  { type: 'ADDED' | 'MODIFIED' | 'DELETED'; object: Item } | { type: 'BOOKMARK'; object: KubeObject };

/** Versions of one resource are decimal numbers of any length, and rise with every write. */
export function isOlder(resourceVersion: string, than: string): boolean {
  return resourceVersion.length === than.length ? resourceVersion < than : resourceVersion.length < than.length;
}
