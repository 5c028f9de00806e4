import type { Orders } from '@brupop/models/protocol';
import { ApiserverClient, type ApiserverOptions } from './io/apiserver-client.ts';
import { followOrders } from './io/follow-orders.ts';
import { HostClient } from './io/host-client.ts';
import type { Effect, World } from './logic/effects.ts';
import { live } from './logic/live.ts';

export interface AgentOptions {
  hostSocket: string;
  bootId: string;
  apiserver: ApiserverOptions;
  checkIntervalMs: number;
  log: World['log'];
  /** How long the agent may take to tidy up after `signal` aborts. */
  stopGraceMs?: number;
}

const STOP_GRACE_MS = 10_000;
/** The logic waits again if it is woken early, so long waits need no more than this. */
const MAX_WAIT_MS = 24 * 3600_000;

/** Runs one agent until `signal` aborts. It has no global state, so many can share a process. */
export async function runAgent(options: AgentOptions, signal: AbortSignal): Promise<void> {
  const { bootId, checkIntervalMs, log, stopGraceMs = STOP_GRACE_MS } = options;
  const host = new HostClient(options.hostSocket);
  const apiserver = new ApiserverClient(options.apiserver);
  const ended = new AbortController();
  let orders: Orders | undefined;
  let wake: (() => void) | undefined;
  let grace: NodeJS.Timeout | undefined;

  const end = (): void => {
    ended.abort();
    host.close();
    apiserver.close();
    wake?.();
  };
  const beginStopping = (): void => {
    grace = setTimeout(() => {
      log.warn('stopping before all was tidied up; the next agent on this node will carry on');
      end();
    }, stopGraceMs);
    wake?.();
  };
  const deliver = (latest: Orders): void => {
    orders = latest;
    wake?.();
  };
  const perform = (effect: Effect): Promise<unknown> => {
    if (effect.kind === 'host') return host.ask(effect.request);
    if (effect.kind === 'send') return apiserver.send(effect.message);
    return new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, Math.min(Math.ceil(effect.ms), MAX_WAIT_MS));
      wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  };

  signal.addEventListener('abort', beginStopping);
  const following = followOrders(apiserver, deliver, log, ended.signal);
  const life = live({
    bootId,
    checkIntervalMs,
    log,
    now: () => performance.timeOrigin + performance.now(),
    random: Math.random,
    orders: () => orders,
    stopping: () => signal.aborted,
  });
  try {
    for (let step = life.next(); !step.done;) {
      const result = await perform(step.value);
      if (ended.signal.aborted) break;
      step = life.next(result);
    }
  } finally {
    signal.removeEventListener('abort', beginStopping);
    clearTimeout(grace);
    end();
    await following;
  }
}
