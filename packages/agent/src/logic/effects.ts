import type { ClaimRequest, Orders, Report } from '@brupop/models/protocol';
import type { Logger } from '@brupop/runtime/log';

// The agent's logic does no I/O: it yields effects, one at a time, and a driver answers them. So the same code runs
// on sockets in production and on a fake clock in the simulation.

export interface HostRequest {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  path: string;
  /** JSON. */
  body?: string;
}

export interface HostResponse {
  status: number;
  body: string;
}

/** Without a response, the request may or may not have been carried out. */
export type HostReply = HostResponse | { status: undefined; error: string };

export type Message = { route: 'report'; body: Report } | { route: 'claim'; body: ClaimRequest };

export type Answer =
  | { kind: 'accepted'; orders: Orders }
  /** 404 or 409: it was not stored. */
  | { kind: 'refused' }
  /** It may have been stored, or may yet be. */
  | { kind: 'failed'; error: string; retryAfterMs?: number };

export type Effect =
  | { kind: 'host'; request: HostRequest }
  | { kind: 'send'; message: Message }
  /** Ends early when orders arrive, or the agent is told to stop. `ms` may be Infinity. */
  | { kind: 'wait'; ms: number };

export type Routine<Result = void> = Generator<Effect, Result, unknown>;

/** What the logic may look at without waiting. */
export interface World {
  bootId: string;
  checkIntervalMs: number;
  log: Pick<Logger, 'info' | 'warn'>;
  /** Roughly milliseconds since the epoch, but it never jumps. */
  now: () => number;
  random: () => number;
  /** The last line of the orders stream. */
  orders: () => Orders | undefined;
  stopping: () => boolean;
}

export function* askHost(request: HostRequest): Routine<HostReply> {
  return (yield { kind: 'host', request }) as HostReply;
}

export function* send(message: Message): Routine<Answer> {
  return (yield { kind: 'send', message }) as Answer;
}

export function* wait(ms: number): Routine {
  yield { kind: 'wait', ms: Math.max(0, ms) };
}
