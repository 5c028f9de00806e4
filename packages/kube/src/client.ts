import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text as textOf } from 'node:stream/consumers';
import { readLines } from '@brupop/runtime/lines';
import type { Credentials } from './credentials.ts';
import { ApiError, isNotFound, TransportError } from './errors.ts';
import type { ListPage, Status, WatchEvent } from './wire.ts';

export type Query = Record<string, string | number | boolean | undefined>;

export interface ClientOptions {
  credentials: Credentials;
  /** Owns the fields that this client writes. Also its User-Agent. */
  fieldManager: string;
  /** For a whole request, answer included. */
  timeoutMs?: number;
}

export interface RequestOptions {
  /** On abort, the request rejects with the signal's reason. */
  signal?: AbortSignal;
  timeoutMs?: number;
  query?: Query;
  headers?: Record<string, string>;
}

export interface ListOptions extends RequestOptions {
  labelSelector?: string;
  fieldSelector?: string;
  pageSize?: number;
}

export interface WatchOptions extends Omit<ListOptions, 'pageSize' | 'timeoutMs'> {
  resourceVersion: string;
  /** When the server is to end the watch. A connection that outlives this is dead, and fails. */
  timeoutSeconds: number;
  onOpen?: () => void;
}

export interface DeleteOptions extends RequestOptions {
  preconditions?: { uid?: string; resourceVersion?: string };
  propagationPolicy?: 'Background' | 'Foreground' | 'Orphan';
  gracePeriodSeconds?: number;
}

const DEFAULT_TIMEOUT_MS = 15_000;
const WATCH_GRACE_MS = 5000;

/** Bounds the untrimmed objects in memory: 250 Nodes are about 6 MB of heap. */
const DEFAULT_PAGE_SIZE = 250;

/** Plain JSON in and out, so no field is renamed or dropped. It never retries. Failures: see errors.ts. */
export class KubeClient {
  readonly #credentials: Credentials;
  readonly #fieldManager: string;
  readonly #timeoutMs: number;

  constructor({ credentials, fieldManager, timeoutMs = DEFAULT_TIMEOUT_MS }: ClientOptions) {
    this.#credentials = credentials;
    this.#fieldManager = fieldManager;
    this.#timeoutMs = timeoutMs;
  }

  get<T>(path: string, options?: RequestOptions): Promise<T> {
    return this.request('GET', path, undefined, options);
  }

  async getOrUndefined<T>(path: string, options?: RequestOptions): Promise<T | undefined> {
    try {
      return await this.get<T>(path, options);
    } catch (error) {
      if (isNotFound(error)) return undefined;
      throw error;
    }
  }

  /** One consistent snapshot, a page at a time. */
  async *pages<T>(path: string, options: ListOptions = {}): AsyncGenerator<ListPage<T>> {
    const { labelSelector, fieldSelector, pageSize: limit = DEFAULT_PAGE_SIZE } = options;
    let next: string | undefined;
    do {
      const query = { ...options.query, labelSelector, fieldSelector, limit, continue: next };
      const page = await this.get<ListPage<T>>(path, { ...options, query });
      next = page.metadata.continue;
      // An empty list of metadata alone has null for its items.
      yield { ...page, items: Array.isArray(page.items) ? page.items : [] };
    } while (next);
  }

  async list<T>(path: string, options?: ListOptions): Promise<T[]> {
    const items: T[] = [];
    for await (const page of this.pages<T>(path, options)) items.push(...page.items);
    return items;
  }

  /** `path` is a collection, or a subresource such as an eviction. */
  create<T>(path: string, body: object, options?: RequestOptions): Promise<T> {
    return this.#write('POST', 'application/json', path, body, options);
  }

  replace<T>(path: string, body: object, options?: RequestOptions): Promise<T> {
    return this.#write('PUT', 'application/json', path, body, options);
  }

  /** A JSON merge patch. With `metadata.resourceVersion` in it, it is a compare-and-swap. */
  patch<T>(path: string, patch: object, options?: RequestOptions): Promise<T> {
    return this.#write('PATCH', 'application/merge-patch+json', path, patch, options);
  }

  /** Server-side apply. It creates the object if need be, and takes fields from other managers unless told not to. */
  apply<T>(path: string, body: object, options: RequestOptions & { force?: boolean } = {}): Promise<T> {
    const query = { ...options.query, force: options.force ?? true };
    return this.#write('PATCH', 'application/apply-patch+yaml', path, body, { ...options, query });
  }

  /** False if it was gone already. */
  async delete(path: string, options: DeleteOptions = {}): Promise<boolean> {
    const { preconditions, propagationPolicy, gracePeriodSeconds } = options;
    try {
      await this.request('DELETE', path, { preconditions, propagationPolicy, gracePeriodSeconds }, options);
      return true;
    } catch (error) {
      if (isNotFound(error)) return false;
      throw error;
    }
  }

  /** One watch, until the server ends it. An ERROR event is thrown as an ApiError. */
  async *watch<T>(path: string, options: WatchOptions): AsyncGenerator<WatchEvent<T>> {
    const { labelSelector, fieldSelector, resourceVersion, timeoutSeconds } = options;
    const query = { labelSelector, fieldSelector, resourceVersion, timeoutSeconds, watch: true };
    const chunks = this.#exchange('GET', path, undefined, {
      ...options,
      query: { ...options.query, ...query, allowWatchBookmarks: true },
      timeoutMs: timeoutSeconds * 1000 + WATCH_GRACE_MS,
    });
    for await (const line of readLines(chunks)) {
      const event = parse(`WATCH ${path}`, line) as WatchEvent<T> | { type: 'ERROR'; object: Status };
      if (event.type === 'ERROR') throw new ApiError(`WATCH ${path}`, { code: 500, ...event.object });
      yield event;
    }
  }

  /** For whatever the methods above do not cover. */
  async request<T>(method: string, path: string, body?: object, options: RequestOptions = {}): Promise<T> {
    return parse(`${method} ${path}`, await textOf(this.#exchange(method, path, body, options))) as T;
  }

  #write<T>(method: string, type: string, path: string, body: object, options: RequestOptions = {}): Promise<T> {
    return this.request(method, path, body, {
      ...options,
      query: { fieldManager: this.#fieldManager, ...options.query },
      headers: { 'content-type': type, ...options.headers },
    });
  }

  /** The body of a successful answer, as it arrives. */
  async *#exchange(
    method: string,
    path: string,
    body: object | undefined,
    options: RequestOptions & Pick<WatchOptions, 'onOpen'>,
  ): AsyncGenerator<Buffer> {
    const { signal, timeoutMs = this.#timeoutMs } = options;
    const { agent, headers } = await this.#credentials.authorize();
    signal?.throwIfAborted();
    const url = urlOf(this.#credentials.server, path, options.query);
    const payload = body === undefined ? undefined : JSON.stringify(body);
    const request = (url.protocol === 'http:' ? http : https).request(url, {
      method,
      agent,
      headers: {
        ...headers,
        accept: 'application/json',
        'user-agent': this.#fieldManager,
        ...(payload && { 'content-type': 'application/json', 'content-length': Buffer.byteLength(payload) }),
        ...options.headers,
      },
    });

    let timedOut: Error | undefined;
    const cancel = (): void => void request.destroy();
    const deadline = setTimeout(() => {
      timedOut = new Error(`no complete answer from ${url.host} in ${timeoutMs} ms`);
      cancel();
    }, timeoutMs);
    signal?.addEventListener('abort', cancel);
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request.on('response', resolve).on('error', reject).end(payload);
      });
      const code = response.statusCode ?? 0;
      if (code >= 300) {
        const status = { ...statusOf(await textOf(response)), code };
        throw new ApiError(`${method} ${path}`, status, response.headers['retry-after']);
      }
      options.onOpen?.();
      yield* response as AsyncIterable<Buffer>;
    } catch (error) {
      signal?.throwIfAborted();
      throw error instanceof ApiError ? error : new TransportError(`${method} ${path}`, timedOut ?? error);
    } finally {
      clearTimeout(deadline);
      signal?.removeEventListener('abort', cancel);
    }
  }
}

function urlOf(server: string, path: string, query: Query = {}): URL {
  // Not `new URL(path, server)`: a server may have a path of its own.
  const url = new URL(server.replace(/\/$/, '') + path);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  return url;
}

function parse(request: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message quotes the text, which may be a Secret.
    throw new TransportError(request, new Error('the answer is not JSON'));
  }
}

/** A proxy, or the API server for a path that it does not know, answers in plain text. */
function statusOf(text: string): Status {
  try {
    return JSON.parse(text) as Status;
  } catch {
    return { message: text.trim().slice(0, 200) };
  }
}
