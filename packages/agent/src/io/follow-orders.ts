import type { Orders } from '@brupop/models/protocol';
import { sleep } from '@brupop/runtime/clock';
import { errorCode } from '@brupop/runtime/errors';
import { FailureLog } from '@brupop/runtime/failure-log';
import type { World } from '../logic/effects.ts';
import { type ApiserverClient, ApiserverRefusal } from './apiserver-client.ts';
import { type Ending, reconnectDelayMs } from './reconnect.ts';

/** A stream that ends sooner does not reset the back-off. */
const LASTING_MS = 1000;
/** An apiserver that is replaced within this time is not worth a log line on every node. */
const QUIET_MS = 2000;

/** A Service with no endpoints refuses, or accepts and hangs up. ENOENT is a CA that is not yet published. */
const NOBODY_LISTENING = new Set(['ECONNREFUSED', 'ECONNRESET', 'EHOSTUNREACH', 'ENETUNREACH', 'ENOENT', 'EPIPE']);

function endingOf(error: unknown, connected: boolean): Ending {
  if (connected) return { kind: 'broken' };
  if (NOBODY_LISTENING.has(errorCode(error) ?? '')) return { kind: 'unreachable' };
  return { kind: 'rejected', retryAfterMs: error instanceof ApiserverRefusal ? error.retryAfterMs : 0 };
}

/** Keeps the orders stream open until `signal` aborts and the client is closed. */
export async function followOrders(
  client: ApiserverClient,
  deliver: (orders: Orders) => void,
  log: World['log'],
  signal: AbortSignal,
): Promise<void> {
  const outage = new FailureLog(log, 'receiving orders');
  const running = (): boolean => !signal.aborted;
  let lostAt = performance.now();
  let setbacks = 0;
  let spreadMs: number | undefined;
  while (running()) {
    let connectedAt: number | undefined;
    let ending: Ending = { kind: 'closed' };
    try {
      for await (const orders of client.orders()) {
        connectedAt ??= performance.now();
        outage.succeeded();
        spreadMs = orders.spread_ms;
        deliver(orders);
      }
    } catch (error) {
      ending = endingOf(error, connectedAt !== undefined);
      if (running() && connectedAt === undefined && performance.now() - lostAt >= QUIET_MS) outage.failed(error);
    }
    if (connectedAt !== undefined) {
      lostAt = performance.now();
      if (lostAt - connectedAt >= LASTING_MS) setbacks = 0;
    }
    await sleep(reconnectDelayMs(ending, ++setbacks, spreadMs), signal);
  }
}
