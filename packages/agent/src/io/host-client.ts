import { Agent, request } from 'node:http';
import { errorText } from '@brupop/runtime/errors';
import type { HostReply, HostRequest } from '../logic/effects.ts';
import { readBody, respond } from './exchange.ts';

const TIMEOUT_MS = 30_000;
/** Shorter than the host's own, or a request could be sent on a connection that the host is closing. */
const KEEP_ALIVE_MS = 1000;
const MAX_RESPONSE_LENGTH = 1024 * 1024;

/** HTTP on the host's unix socket. */
export class HostClient {
  readonly #socketPath: string;
  readonly #pool = new Agent({ keepAlive: true, timeout: KEEP_ALIVE_MS });

  constructor(socketPath: string) {
    this.#socketPath = socketPath;
  }

  async ask({ method, path, body }: HostRequest): Promise<HostReply> {
    const headers = body === undefined ? {} : { 'content-type': 'application/json' };
    try {
      const options = { socketPath: this.#socketPath, agent: this.#pool, method, path, headers, timeout: TIMEOUT_MS };
      const response = await respond(request(options), body);
      return { status: response.statusCode ?? 0, body: await readBody(response, MAX_RESPONSE_LENGTH) };
    } catch (error) {
      return { status: undefined, error: errorText(error) };
    }
  }

  /** Also ends a request under way. */
  close(): void {
    this.#pool.destroy();
  }
}
