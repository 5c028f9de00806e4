import type { ServerResponse } from 'node:http';
import { HEARTBEAT_MS } from '@brupop/models/protocol';
import { jittered } from '@brupop/runtime/backoff';
import type { Caller } from './auth/identity.ts';
import { LIMITS } from './limits.ts';
import { Refusal } from './refusal.ts';
import type { Shadows } from './shadows.ts';

interface Stream {
  caller: Caller;
  response: ServerResponse;
  /** Most changes to a shadow leave its orders as they were. */
  lastLine: string;
}

/** The open streams of orders. */
export class Streams {
  readonly capacity: number;
  readonly #byNode = new Map<string, Stream[]>();
  readonly #shadows: Pick<Shadows, 'ordersFor' | 'current'>;
  #count = 0;

  constructor(shadows: Pick<Shadows, 'ordersFor' | 'current'>, capacity: number) {
    this.#shadows = shadows;
    this.capacity = capacity;
  }

  get count(): number {
    return this.#count;
  }

  /** Throws a Refusal if a caller had better try another replica. */
  requireRoom(): void {
    if (!this.#shadows.current) throw new Refusal(503, 'this apiserver has no current view of the shadows');
    if (this.#count >= this.capacity) {
      throw new Refusal(429, `this apiserver is full with ${this.capacity} streams; add replicas or memory`);
    }
  }

  /** Throws as `requireRoom` does, before it has written anything. */
  open(caller: Caller, response: ServerResponse): void {
    this.requireRoom();
    // It hung up during the token review, so its `close` has passed.
    if (response.destroyed) return;
    const stream: Stream = { caller, response, lastLine: '' };
    const streams = [...this.#of(caller.nodeName), stream];
    this.#byNode.set(caller.nodeName, streams);
    this.#count++;
    for (const oldest of streams.slice(0, -LIMITS.streamsPerNode)) oldest.response.destroy();

    const lifeMs = Math.min(caller.expiresAt - Date.now(), jittered(LIMITS.streamMs));
    const expiry = setTimeout(() => response.end(), lifeMs);
    const heartbeat = setInterval(() => (this.#shadows.current ? send(response, '') : response.end()), HEARTBEAT_MS);
    response.once('close', () => {
      clearTimeout(expiry);
      clearInterval(heartbeat);
      this.#forget(stream);
    });
    response.writeHead(200, {
      'content-type': 'application/x-ndjson',
      'cache-control': 'no-store',
      connection: 'close',
    });
    this.#refresh(stream);
  }

  shadowChanged(nodeName: string): void {
    for (const stream of this.#of(nodeName)) this.#refresh(stream);
  }

  endAll(): void {
    for (const streams of this.#byNode.values()) for (const { response } of streams) response.end();
  }

  #refresh(stream: Stream): void {
    const line = JSON.stringify(this.#shadows.ordersFor(stream.caller));
    if (line === stream.lastLine) return;
    stream.lastLine = line;
    send(stream.response, line);
  }

  #forget(stream: Stream): void {
    const { nodeName } = stream.caller;
    const others = this.#of(nodeName).filter((other) => other !== stream);
    if (others.length > 0) this.#byNode.set(nodeName, others);
    else this.#byNode.delete(nodeName);
    this.#count--;
  }

  #of(nodeName: string): Stream[] {
    return this.#byNode.get(nodeName) ?? [];
  }
}

function send(response: ServerResponse, line: string): void {
  if (response.writableLength > LIMITS.unreadBytesPerStream) response.destroy();
  else if (!response.writableEnded) response.write(`${line}\n`);
}
