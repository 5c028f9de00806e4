import type { KubeClient } from '@brupop/kube/client';
import { hasCode } from '@brupop/kube/errors';
import type { AttemptRecord } from '@brupop/models/record';
import { retry } from '@brupop/runtime/retry';
import {
  canonicalRecord,
  DEFAULT_RING,
  HISTORY_LABEL,
  LATEST_ANNOTATION,
  latestTime,
  pageName,
  pagePath,
  pagesPath,
  parseRecord,
  recordKey,
  type Ring,
  SEQUENCE_ANNOTATION,
  sequenceOf,
  type StoredPage,
} from './page.ts';

const METADATA_ONLY = { accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1' };
const CONFLICT_RETRIES = 8;

/** What is remembered of a page: never its records. */
interface PageIndex {
  name: string;
  resourceVersion: string;
  sequence: number;
  latest: number;
  /** Absent until the page has been read. */
  content?: { keys: Set<string>; bytes: number };
}

interface Pending {
  record: AttemptRecord;
  key: string;
  text: string;
  resolve: (added: boolean) => void;
  reject: (error: unknown) => void;
}

class StaleIndexError extends Error {
  override name = 'StaleIndexError';
}

function indexOf(page: StoredPage): PageIndex {
  const { name, resourceVersion, annotations } = page.metadata;
  const latest = Number(annotations?.[LATEST_ANNOTATION] ?? NaN);
  return { name, resourceVersion, sequence: sequenceOf(page) ?? -1, latest: Number.isNaN(latest) ? Infinity : latest };
}

function contentOf({ data = {} }: StoredPage): NonNullable<PageIndex['content']> {
  const bytes = Object.values(data).reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  return { keys: new Set(Object.keys(data)), bytes };
}

/**
 * Adds records to the history, each once. Writers only ever add to the newest page, by compare-and-swap, and leave it
 * only when it is full, so one that has missed another's record always meets a conflict and looks again.
 */
export class HistoryStore {
  readonly #client: KubeClient;
  readonly #namespace: string;
  readonly #ring: Ring;
  /** Oldest first. Dropped after any failure. */
  #pages: PageIndex[] | undefined;
  #queue: Pending[] = [];
  #flushing = false;
  /** Keys whose write went unanswered. If one turns out to be stored, nobody has yet been told that it is new. */
  readonly #unconfirmed = new Set<string>();

  constructor(client: KubeClient, namespace: string, ring: Ring = DEFAULT_RING) {
    this.#client = client;
    this.#namespace = namespace;
    this.#ring = ring;
  }

  /** Resolves once the record is stored: true if it is new, false if it was there. Safe to repeat after a failure. */
  append(given: AttemptRecord): Promise<boolean> {
    return new Promise((resolve, reject) => {
      const record = canonicalRecord(given);
      this.#queue.push({ record, key: recordKey(record.id), text: JSON.stringify(record), resolve, reject });
      if (!this.#flushing) void this.#flush();
    });
  }

  async #flush(): Promise<void> {
    this.#flushing = true;
    try {
      while (this.#queue.length > 0) {
        await retry(() => this.#writeBatch(), {
          retries: CONFLICT_RETRIES,
          firstMs: 10,
          shouldRetry: (error) => error instanceof StaleIndexError || hasCode(error, 404, 409),
          onFailure: () => (this.#pages = undefined),
        });
      }
    } catch (error) {
      for (const { reject } of this.#queue.splice(0)) reject(error);
    } finally {
      this.#flushing = false;
    }
  }

  /** Settles the records at the front of the queue: as many as fit in one page. */
  async #writeBatch(): Promise<void> {
    const pages = (this.#pages ??= await this.#listPages());
    const head = pages.at(-1);
    const headBytes = head ? (await this.#read(head)).bytes : Infinity;
    const open = headBytes < this.#ring.pageBytes ? head : undefined;

    const batch = new Map<string, Pending>();
    const settled = new Set<Pending>();
    let bytes = open ? headBytes : 0;
    for (const pending of this.#queue) {
      if (bytes >= this.#ring.pageBytes) break;
      settled.add(pending);
      if (batch.has(pending.key) || (await this.#isStored(pending, pages))) continue;
      batch.set(pending.key, pending);
      bytes += Buffer.byteLength(pending.text);
    }

    if (batch.size > 0) await this.#write([...batch.values()], pages, open);
    this.#queue = this.#queue.filter((pending) => !settled.has(pending));
    for (const { key, resolve } of settled) resolve(this.#unconfirmed.delete(key));
  }

  async #listPages(): Promise<PageIndex[]> {
    const options = { labelSelector: HISTORY_LABEL, headers: METADATA_ONLY };
    const pages = await this.#client.list<StoredPage>(pagesPath(this.#namespace), options);
    return pages
      .map(indexOf)
      .filter(({ sequence }) => sequence >= 0)
      .sort((a, b) => a.sequence - b.sequence);
  }

  async #read(page: PageIndex): Promise<NonNullable<PageIndex['content']>> {
    if (page.content) return page.content;
    const stored = await this.#client.get<StoredPage>(pagePath(this.#namespace, page.name));
    if (stored.metadata.resourceVersion !== page.resourceVersion) throw new StaleIndexError(`${page.name} changed`);
    return (page.content = contentOf(stored));
  }

  async #isStored({ key, record }: Pending, pages: PageIndex[]): Promise<boolean> {
    const started = Date.parse(record.times.started) || 0;
    // A page whose records were all over before this attempt began cannot hold it, and is not read.
    for (const page of pages.filter(({ latest }) => latest >= started)) {
      if ((await this.#read(page)).keys.has(key)) return true;
    }
    return false;
  }

  async #write(batch: Pending[], pages: PageIndex[], open: PageIndex | undefined): Promise<void> {
    const { name, sequence, resourceVersion, oldKeys } = open
      ? { ...open, oldKeys: [] }
      : await this.#nextPage(pages.at(-1)?.sequence ?? -1);
    const latest = Math.max(open?.latest ?? 0, ...batch.map(({ record }) => latestTime(record)));
    const body = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: {
        name,
        resourceVersion,
        labels: { [HISTORY_LABEL]: 'true' },
        annotations: { [SEQUENCE_ANNOTATION]: String(sequence), [LATEST_ANNOTATION]: String(latest) },
      },
      data: {
        ...Object.fromEntries(oldKeys.map((key) => [key, null])),
        ...Object.fromEntries(batch.map(({ key, text }) => [key, text])),
      },
    };

    const firstTries = batch.filter(({ key }) => !this.#unconfirmed.has(key));
    for (const { key } of firstTries) this.#unconfirmed.add(key);
    try {
      const stored = await (resourceVersion === undefined
        ? this.#client.create<StoredPage>(pagesPath(this.#namespace), body)
        : this.#client.patch<StoredPage>(pagePath(this.#namespace, name), body));
      const written = { ...indexOf(stored), content: contentOf(stored) };
      this.#pages = [...pages.filter((page) => page.name !== name), written];
    } catch (error) {
      if (hasCode(error, 404, 409)) for (const { key } of firstTries) this.#unconfirmed.delete(key);
      throw error;
    }
  }

  /** The next place in the ring that is empty, or holds only old records that we understand. */
  async #nextPage(
    after: number,
  ): Promise<{ name: string; sequence: number; resourceVersion?: string; oldKeys: string[] }> {
    for (let sequence = after + 1; sequence <= after + this.#ring.pages; sequence++) {
      const name = pageName(sequence, this.#ring);
      const page = await this.#client.getOrUndefined<StoredPage>(pagePath(this.#namespace, name));
      if (!page) return { name, sequence, oldKeys: [] };
      const found = sequenceOf(page);
      if (found === undefined) continue;
      if (found > after) throw new StaleIndexError(`${name} was begun by another writer`);
      const data = page.data ?? {};
      if (Object.values(data).every(parseRecord)) {
        return { name, sequence, resourceVersion: page.metadata.resourceVersion, oldKeys: Object.keys(data) };
      }
    }
    throw new Error(
      `every ConfigMap brupop-history-N in ${this.#namespace} holds data that is not a record; save and delete some`,
    );
  }
}
