import { EventEmitter, once } from 'node:events';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { type ApiAccess, open } from './api.ts';
import type { ChangeOf, Facts, Gap, Kind } from './facts.ts';
import type { KubeObject } from './read.ts';

const RETRY_MS = 100;

interface List {
  metadata: { resourceVersion: string };
  items: KubeObject[];
}

interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: KubeObject & { code?: number };
}

export interface Source<K extends Kind> {
  kind: K;
  /** With a query, which may be empty. */
  path: string;
  read: (object: KubeObject) => Facts[K];
}

export interface Sink<K extends Kind> {
  change(change: ChangeOf<K>): void;
  gap(gap: Gap): void;
}

/** Follows one kind of object, and passes on each write that changes its facts. */
export class Watch<K extends Kind> {
  readonly #api: ApiAccess;
  readonly #source: Source<K>;
  readonly #sink: Sink<K>;
  readonly #known = new Map<string, Facts[K]>();
  readonly #progress = new EventEmitter();
  #revision = 0;

  constructor(api: ApiAccess, source: Source<K>, sink: Sink<K>) {
    this.#api = api;
    this.#source = source;
    this.#sink = sink;
  }

  async run(signal: AbortSignal): Promise<void> {
    for (let mustList = true; !signal.aborted;) {
      try {
        if (mustList) this.#replace(await this.#list(signal));
        mustList = this.#revision === 0;
        mustList ||= await this.#follow(signal);
      } catch {
        // The API server is away. If it stays away, catchUp says so.
      }
      await sleep(RETRY_MS);
    }
  }

  /** Waits until all that a fresh list shows has been passed on. Returns the revision up to which that holds. */
  async catchUp(signal: AbortSignal): Promise<number> {
    const list = await this.#list(signal);
    if (!list) return Infinity;
    const revision = Number(list.metadata.resourceVersion);
    const listed = new Set(list.items.map(({ metadata }) => metadata.uid));
    const lastWrite = list.items.reduce((last, { metadata }) => Math.max(last, Number(metadata.resourceVersion)), 0);
    const isBehind = (): boolean =>
      this.#revision < lastWrite ||
      (this.#revision < revision && [...this.#known.keys()].some((uid) => !listed.has(uid)));
    while (isBehind()) await once(this.#progress, 'advanced', { signal });
    return revision;
  }

  /** Undefined while the CRD is missing. */
  async #list(signal: AbortSignal): Promise<List | undefined> {
    const response = await open(this.#api, this.#source.path, signal);
    if (response.statusCode === 200) return (await json(response)) as List;
    response.resume();
    if (response.statusCode === 404) return undefined;
    throw new Error(`Listing ${this.#source.path} gave ${String(response.statusCode)}.`);
  }

  #replace(list: List | undefined): void {
    if (!list) return;
    const revision = Number(list.metadata.resourceVersion);
    const listed = new Set(list.items.map(({ metadata }) => metadata.uid));
    const gone = [...this.#known.keys()].filter((uid) => !listed.has(uid));
    const written = list.items.filter(({ metadata }) => Number(metadata.resourceVersion) > this.#revision);
    if (gone.length + written.length > 0) {
      this.#sink.gap({ after: this.#revision, through: revision, endedAt: Date.now() });
    }
    for (const uid of gone) this.#apply(uid, revision, undefined);
    for (const item of written) this.#apply(item.metadata.uid, Number(item.metadata.resourceVersion), item);
    this.#advance(revision);
  }

  /** True if the server no longer has the events that come next. */
  async #follow(signal: AbortSignal): Promise<boolean> {
    const path = `${this.#source.path}&watch=1&allowWatchBookmarks=true&resourceVersion=${this.#revision}`;
    const response = await open(this.#api, path, signal);
    try {
      if (response.statusCode !== 200) return response.statusCode === 410;
      for await (const line of createInterface({ input: response })) {
        const { type, object } = JSON.parse(line) as WatchEvent;
        if (type === 'ERROR') return object.code === 410;
        const revision = Number(object.metadata.resourceVersion);
        if (type !== 'BOOKMARK') this.#apply(object.metadata.uid, revision, type === 'DELETED' ? undefined : object);
        this.#advance(revision);
      }
      return false;
    } finally {
      response.destroy();
    }
  }

  #apply(uid: string, revision: number, object: KubeObject | undefined): void {
    const before = this.#known.get(uid);
    const after = object && this.#source.read(object);
    if (isDeepStrictEqual(before, after)) return;
    if (after) this.#known.set(uid, after);
    else this.#known.delete(uid);
    this.#sink.change({ kind: this.#source.kind, revision, uid, before, after });
  }

  #advance(revision: number): void {
    this.#revision = revision;
    this.#progress.emit('advanced');
  }
}
