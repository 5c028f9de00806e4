import { FailureLog } from '@brupop/runtime/failure-log';
import type { Logger } from '@brupop/runtime/log';
import { retry } from '@brupop/runtime/retry';
import { LRUCache } from 'lru-cache';
import type { Notice } from './notices.ts';
import { type NotifyFormat, payloadOf } from './payload.ts';
import { postJson, WebhookError } from './webhook.ts';

const HOUR_MS = 3_600_000;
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

/** Sends notifications in order, in the background. */
export class Notifier {
  readonly #options: NotifierOptions;
  readonly #failures: FailureLog;
  readonly #queue: { event: Notice['event']; payload: object }[] = [];
  /** A node that is tried again after each back-off is reported once a day. */
  readonly #stuckToday = new LRUCache<string, true>({ max: 24 * MAX_STUCK_PER_HOUR, ttl: 24 * HOUR_MS });
  #stuckTimes: number[] = [];
  #sending: Promise<void> | undefined;

  constructor(options: NotifierOptions) {
    this.#options = options;
    this.#failures = new FailureLog(options.log, 'sending a notification');
  }

  /** Returns at once, and never throws. */
  send(notice: Notice): void {
    const now = Date.now();
    if (notice.event === 'NodeStuck' && !this.#admitStuck([notice.node, notice.version, notice.reason].join(), now)) {
      return;
    }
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

  #admitStuck(key: string, now: number): boolean {
    if (this.#stuckToday.has(key)) return false;
    this.#stuckTimes = this.#stuckTimes.filter((time) => now - time < HOUR_MS);
    if (this.#stuckTimes.length >= MAX_STUCK_PER_HOUR) {
      this.#options.onResult?.('dropped');
      return false;
    }
    this.#stuckTimes.push(now);
    this.#stuckToday.set(key, true);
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
