import { type CacheOptions, WatchCache } from '@brupop/kube/cache';
import type { KubeClient } from '@brupop/kube/client';
import type { KubeObject } from '@brupop/kube/wire';
import type { Logger } from '@brupop/runtime/log';

export interface Connection {
  client: KubeClient;
  logger: Logger;
  signal: AbortSignal;
}

export interface FollowOptions<T> extends Pick<
  CacheOptions<T, T>,
  'resource' | 'namespace' | 'name' | 'fieldSelector'
> {
  keep?: (object: T) => T;
  onChange: (object: T) => void;
  /** Also called for an object that another of the same name has replaced. */
  onDelete: (object: T) => void;
}

/** Watches whole objects until the connection's signal aborts. Resolves after the first list. */
export async function follow<T extends KubeObject>(
  { client, logger, signal }: Connection,
  { keep = (object) => object, onChange, onDelete, ...scope }: FollowOptions<T>,
): Promise<WatchCache<T, T>> {
  const cache = new WatchCache<T, T>({
    ...scope,
    client,
    logger,
    trim: (object) => keep({ ...object, metadata: { ...object.metadata, managedFields: undefined } }),
    onChange: (previous, next) => {
      if (signal.aborted) return;
      if (previous && previous.metadata.uid !== next?.metadata.uid) onDelete(previous);
      if (next) onChange(next);
    },
  });
  void cache.run(signal);
  await cache.whenSynced(signal);
  return cache;
}
