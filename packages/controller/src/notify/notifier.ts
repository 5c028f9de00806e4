import { FailureLog } from '@brupop/runtime/failure-log';
import type { Logger } from '@brupop/runtime/log';
import { retry } from '@brupop/runtime/retry';
import { LRUCache } from 'lru-cache';
import type { Notice } from './notices.ts';
import { type NotifyFormat, payloadOf } from './payload.ts';
import { postJson, WebhookError } from './webhook.ts';

const HOUR_MS = 3_600_000;
const MAX_REMEMBERED = 2000;
export const MAX_QUEUED = 100;
/** A cause that strikes a whole fleet must not bury the channel. The alerts and `brupop status` count them all. */
export const MAX_STUCK_PER_HOUR = 20;

export const NOTIFY_RESULTS = ['sent', 'failed', 'dropped'] as const;
export type NotifyResult = (typeof NOTIFY_RESULTS)[number];

export interface Delivery {
  timeoutMs: number;
  retries: number;
  firstRetryMs: number;
}

const DEFAULT_DELIVERY: Delivery = { timeoutMs: 10_000, retries: 6, firstRetryMs: 2000 };

export interface NotifierOptions {
  urlFile: string;
  format: NotifyFormat;
  log: Logger;
  /** Told the fate of each notification. */
  onResult?: (result: NotifyResult) => void;
  delivery?: Delivery;
}

/**
 * What is told only once a day: a stuck node fails again after each back-off, and each node that joins on an old image
 * is a small rollout of its own.
 */
function dailyTopic(notice: Notice): string | undefined {
  if (notice.event === 'RolloutHalted') return undefined;
  const subject = notice.event === 'NodeStuck' ? [notice.node, notice.reason] : [notice.policy];
  return [notice.event, notice.version, ...subject].join();
}

/** Sends notifications in order, in the background. */
export class Notifier {
  readonly #options: NotifierOptions;
  readonly #failures: FailureLog;
  readonly #queue: { event: Notice['event']; payload: object }[] = [];
  readonly #toldToday = new LRUCache<string, true>({ max: MAX_REMEMBERED, ttl: 24 * HOUR_MS });
  #stuckTimes: number[] = [];
  #sending: Promise<void> | undefined;

  constructor(options: NotifierOptions) {
    this.#options = options;
    this.#failures = new FailureLog(options.log, 'sending a notification');
  }

  /** Returns at once, and never throws. */
  send(notice: Notice): void {
    const now = Date.now();
    const topic = dailyTopic(notice);
    if (topic !== undefined && this.#toldToday.has(topic)) return;
    if (notice.event === 'NodeStuck' && !this.#admitStuck(now)) return this.#options.onResult?.('dropped');
    if (topic !== undefined) this.#toldToday.set(topic, true);
    this.#queue.push({ event: notice.event, payload: payloadOf(notice, this.#options.format, now) });
    if (this.#queue.length > MAX_QUEUED) {
      const expendable = this.#queue.findIndex(({ event }) => event !== 'RolloutHalted');
      this.#queue.splice(Math.max(0, expendable), 1);
      this.#options.onResult?.('dropped');
    }
    this.#sending ??= this.#sendAll();
  }

  /** Resolves once nothing is left to send. With a dead receiver that takes minutes, so race it with a deadline. */
  async idle(): Promise<void> {
    await this.#sending;
  }

  #admitStuck(now: number): boolean {
    this.#stuckTimes = this.#stuckTimes.filter((time) => now - time < HOUR_MS);
    if (this.#stuckTimes.length >= MAX_STUCK_PER_HOUR) return false;
    this.#stuckTimes.push(now);
    return true;
  }

  async #sendAll(): Promise<void> {
    for (let next = this.#queue.shift(); next; next = this.#queue.shift()) await this.#deliver(next.payload);
    this.#sending = undefined;
  }

  async #deliver(payload: object): Promise<void> {
    const { urlFile, onResult, delivery = DEFAULT_DELIVERY } = this.#options;
    try {
      await retry(() => postJson(urlFile, payload, delivery.timeoutMs), {
        retries: delivery.retries,
        firstMs: delivery.firstRetryMs,
        shouldRetry: (error) => error instanceof WebhookError && error.retryable,
        retryAfterMs: (error) => (error instanceof WebhookError ? error.retryAfterMs : undefined),
        onFailure: (error) => this.#failures.failed(error),
      });
      this.#failures.succeeded();
      onResult?.('sent');
    } catch {
      onResult?.('failed');
    }
  }
}
