import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createSecureContext, type SecureContext } from 'node:tls';
import { AgentRoute, HEARTBEAT_MS, Orders } from '@brupop/models/protocol';
import { errorText } from '@brupop/runtime/errors';
import { readLines } from '@brupop/runtime/lines';
import type { Answer, Message } from '../logic/effects.ts';
import { summary } from '../logic/failures.ts';
import { readBody, respond } from './exchange.ts';

export interface ApiserverOptions {
  /** An IP address of either family: nothing may depend on cluster DNS, which a drain can take away. */
  host: string;
  port: number;
  /** The name that the certificate has to show. */
  serverName: string;
  /** Called for each request, since both are rotated. */
  readToken: () => string;
  readCa: () => string;
  /** How long the stream may be silent before it counts as dead. */
  silenceMs?: number;
}

const TIMEOUT_MS = 15_000;
const KEEP_ALIVE_MS = 20_000;
const MAX_RETRY_AFTER_MS = 60_000;
const MAX_ORDERS_LENGTH = 256 * 1024;

export class ApiserverRefusal extends Error {
  override name = 'ApiserverRefusal';
  readonly status: number;
  readonly retryAfterMs: number;

  constructor({ statusCode = 0, headers }: Pick<IncomingMessage, 'statusCode' | 'headers'>, body: string) {
    super(summary(`the apiserver answered ${statusCode}: ${body}`));
    this.status = statusCode;
    const seconds = Number(headers['retry-after'] ?? (statusCode === 429 ? 1 : 0));
    this.retryAfterMs = seconds > 0 ? Math.min(seconds * 1000, MAX_RETRY_AFTER_MS) : 0;
  }
}

function parseOrders(json: string): Orders {
  return Orders.parse(JSON.parse(json));
}

export class ApiserverClient {
  readonly #options: ApiserverOptions;
  readonly #pool = new Agent({ keepAlive: true, timeout: KEEP_ALIVE_MS, maxCachedSessions: 2 });
  #trust: { ca: string; secureContext: SecureContext } | undefined;

  constructor(options: ApiserverOptions) {
    this.#options = options;
  }

  async send({ route, body }: Message): Promise<Answer> {
    try {
      const response = await this.#open('PUT', AgentRoute[route], JSON.stringify(body));
      return { kind: 'accepted', orders: parseOrders(await readBody(response, MAX_ORDERS_LENGTH)) };
    } catch (error) {
      if (!(error instanceof ApiserverRefusal)) return { kind: 'failed', error: errorText(error) };
      if (error.status === 404 || error.status === 409) return { kind: 'refused' };
      return { kind: 'failed', error: error.message, retryAfterMs: error.retryAfterMs };
    }
  }

  /** Ends when the apiserver closes the stream, and throws when it breaks. */
  async *orders(): AsyncGenerator<Orders> {
    const response = await this.#open('GET', AgentRoute.orders);
    response.setTimeout(this.#options.silenceMs ?? 2.5 * HEARTBEAT_MS);
    for await (const line of readLines(response, MAX_ORDERS_LENGTH)) {
      if (line !== '') yield parseOrders(line);
    }
  }

  /** Also ends the stream, and a request under way. */
  close(): void {
    this.#pool.destroy();
  }

  /** A context costs more to make than a handshake does, and Node.js would make one for each try. */
  #currentTrust(): { ca: string; secureContext: SecureContext } {
    const ca = this.#options.readCa();
    if (this.#trust?.ca !== ca) this.#trust = { ca, secureContext: createSecureContext({ ca }) };
    return this.#trust;
  }

  async #open(method: string, path: string, body?: string): Promise<IncomingMessage> {
    const { host, port, serverName: servername, readToken } = this.#options;
    const headers = {
      authorization: `Bearer ${readToken()}`,
      ...(body !== undefined && { 'content-type': 'application/json' }),
    };
    const connection = { host, port, servername, ...this.#currentTrust(), agent: this.#pool, timeout: TIMEOUT_MS };
    const response = await respond(request({ ...connection, method, path, headers }), body);
    if (response.statusCode === 200) return response;
    throw new ApiserverRefusal(response, await readBody(response, MAX_ORDERS_LENGTH));
  }
}
