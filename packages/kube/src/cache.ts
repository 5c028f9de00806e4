import { EventEmitter, once } from 'node:events';
import { type Backoff, backoffMs, jittered } from '@brupop/runtime/backoff';
import { sleep } from '@brupop/runtime/clock';
import { FailureLog } from '@brupop/runtime/failure-log';
import type { Logger } from '@brupop/runtime/log';
import type { KubeClient } from './client.ts';
import { ApiError, hasCode, retryAfterMs, TransportError } from './errors.ts';
import { collectionPath, type Resource } from './paths.ts';
import { type OnChange, Store, type Trim } from './store.ts';
import { isOlder, type KubeObject } from './wire.ts';

export interface CacheHealth {
  /** A watch is following the API server, so the cache is as fresh as a cache can be. */
  unbroken: boolean;
  /** When `unbroken` last changed, in epoch milliseconds. */
  since: number;
}

export interface CacheOptions<Wire, View> {
  client: Pick<KubeClient, 'pages' | 'watch'>;
  logger: Logger;
  resource: Resource;
  /** Without it: a cluster-scoped resource, or all namespaces. */
  namespace?: string;
  /** Only this object. It lets RBAC grant `list` and `watch` by `resourceNames`. */
  name?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** What to keep of an object; undefined leaves it out. If it throws, the cache is broken until a list succeeds. */
  trim: Trim<Wire, View>;
  /** Also called for each object of the first list, and for what a later list finds changed. */
  onChange?: OnChange<View>;
  /** The object's last state, which only a watch tells: a list or a GET merely finds it gone. */
  onLastState?: (object: Wire) => void;
  /** First called when the cache has synced. */
  onHealth?: (health: CacheHealth) => void;
  /** Awaited before each page of a list but the first. */
  beforeNextPage?: () => Promise<void>;
  /** About how long each watch lasts, and so how long a dead connection can go unnoticed. */
  watchSeconds?: number;
}

const BACKOFF: Backoff = { firstMs: 250, maxMs: 10_000 };

/** A watch that has not failed for this long works. A 410 or another ERROR event comes sooner. */
const PROVEN_AFTER_MS = 1000;

/** After etcd is restored from a backup, a watch waits for a future version without any error. */
const RELIST_AFTER_SILENCE_MS = 30 * 60_000;

/** A trimmed copy of some objects, kept current by list and watch. */
export class WatchCache<Wire extends KubeObject, View> {
  readonly #options: CacheOptions<Wire, View>;
  readonly #store: Store<Wire, View>;
  readonly #failureLog: FailureLog;
  readonly #events = new EventEmitter().setMaxListeners(0);
  #health: CacheHealth = { unbroken: false, since: Date.now() };
  #synced = false;
  #lastHeard = 0;
  #setbacks = 0;

  constructor(options: CacheOptions<Wire, View>) {
    this.#options = options;
    this.#store = new Store(options.trim, options.onChange);
    this.#failureLog = new FailureLog(options.logger, `watching ${options.name ?? options.resource.plural}`);
  }

  /** The first list has completed. It stays true; see `health`. */
  get synced(): boolean {
    return this.#synced;
  }

  get health(): CacheHealth {
    return this.#health;
  }

  /** Rejects if `signal` aborts first. */
  async whenSynced(signal?: AbortSignal): Promise<void> {
    if (!this.#synced) await once(this.#events, 'synced', { signal });
  }

  /** Whether the watch gets to a resourceVersion within `ms`. It moves only with an event or a bookmark. */
  async reaches(resourceVersion: string, ms: number): Promise<boolean> {
    const signal = AbortSignal.timeout(ms);
    while (isOlder(this.#store.position, resourceVersion) && !signal.aborted) {
      await once(this.#events, 'moved', { signal }).catch(() => undefined);
    }
    return !isOlder(this.#store.position, resourceVersion);
  }

  /** `namespace` matters only to a cache of all namespaces. */
  get(name: string, namespace?: string): View | undefined {
    return this.#store.get(this.#keyOf({ name, namespace }));
  }

  get size(): number {
    return this.#store.size;
  }

  values(): Iterable<View> {
    return this.#store.values();
  }

  /** Takes in the answer to a write or a GET, ahead of the watch. The object must match the cache's selectors. */
  observe(object: Wire): void {
    this.#store.observe(this.#keyOf(object.metadata), object);
  }

  /** Takes in that this object is gone for good, ahead of the watch. Not for one that is only terminating. */
  observeDeleted(object: { name: string; namespace?: string; uid: string }): void {
    this.#store.observeDeleted(this.#keyOf(object), object.uid);
  }

  /** Resolves once `signal` aborts, and never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    let mustList = true;
    while (!signal.aborted) {
      let leastWaitMs = 0;
      try {
        if (mustList) await this.#list(signal);
        mustList = false;
        await this.#watch(signal);
        mustList = performance.now() - this.#lastHeard > RELIST_AFTER_SILENCE_MS;
      } catch (error) {
        if (error === signal.reason) break;
        mustList ||= !canResumeAfter(error);
        leastWaitMs = retryAfterMs(error);
        this.#setUnbroken(false);
        // A reset, a 429 and a 410 in a row are just what a restart of the API server or a change to a CRD looks like.
        const routine = (error instanceof TransportError || hasCode(error, 410, 429)) && this.#setbacks < 3;
        if (!routine) this.#failureLog.failed(error);
      }
      // Counted after a clean end too, in case a proxy ends every watch at once.
      if (this.#setbacks++ > 0 || !this.#health.unbroken) {
        await sleep(leastWaitMs + backoffMs(this.#setbacks, BACKOFF), signal);
      }
    }
    this.#health = { unbroken: false, since: Date.now() };
  }

  async #list(signal: AbortSignal): Promise<void> {
    const listing = this.#store.beginListing();
    let resourceVersion = '';
    for await (const page of this.#options.client.pages<Wire>(this.#path(), { ...this.#selectors(), signal })) {
      for (const object of page.items) listing.add(this.#keyOf(object.metadata), object);
      resourceVersion = page.metadata.resourceVersion;
      if (page.metadata.continue) await this.#options.beforeNextPage?.();
    }
    listing.commit(resourceVersion);
    this.#lastHeard = performance.now();
    this.#synced = true;
    this.#setUnbroken(true);
    this.#events.emit('synced');
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const { client, watchSeconds = 60 } = this.#options;
    let proof: NodeJS.Timeout | undefined;
    const proven = (): void => {
      this.#setbacks = 0;
      this.#failureLog.succeeded();
      this.#setUnbroken(true);
    };
    const events = client.watch<Wire>(this.#path(), {
      ...this.#selectors(),
      resourceVersion: this.#store.position,
      timeoutSeconds: Math.ceil(jittered(watchSeconds)),
      signal,
      onOpen: () => (proof = setTimeout(proven, PROVEN_AFTER_MS)),
    });
    try {
      for await (const event of events) {
        const { metadata } = event.object;
        if (event.type === 'DELETED') this.#options.onLastState?.(event.object);
        if (event.type === 'BOOKMARK') this.#store.bookmark(metadata.resourceVersion);
        else this.#store.watched(this.#keyOf(metadata), event.object, event.type === 'DELETED');
        this.#lastHeard = performance.now();
        this.#events.emit('moved');
      }
    } finally {
      clearTimeout(proof);
    }
  }

  #setUnbroken(unbroken: boolean): void {
    if (unbroken === this.#health.unbroken) return;
    this.#health = { unbroken, since: Date.now() };
    this.#options.onHealth?.(this.#health);
  }

  #path(): string {
    return collectionPath(this.#options.resource, this.#options.namespace);
  }

  #selectors(): { labelSelector?: string; fieldSelector?: string } {
    const { name, labelSelector, fieldSelector } = this.#options;
    const fields = [name && `metadata.name=${name}`, fieldSelector].filter(Boolean);
    return { labelSelector, fieldSelector: fields.join(',') || undefined };
  }

  #keyOf({ name, namespace }: { name: string; namespace?: string }): string {
    return namespace === undefined || this.#options.namespace !== undefined ? name : `${namespace}/${name}`;
  }
}

/** A list is the dearest request there is, so it is not repeated just because the API server was away or busy. */
function canResumeAfter(error: unknown): boolean {
  return error instanceof TransportError || (error instanceof ApiError && [401, 403, 429, 503].includes(error.code));
}
