import { LRUCache } from 'lru-cache';
import { LIMITS } from './limits.ts';

export interface Rate {
  burst: number;
  perSecond: number;
}

/** A token bucket for each key. */
export class RateLimit {
  /** When each bucket will be full again. */
  readonly #fullAt = new LRUCache<string, number>({ max: LIMITS.remembered });
  readonly #rate: Rate;
  readonly #now: () => number;

  constructor(rate: Rate, now: () => number = () => performance.now()) {
    this.#rate = rate;
    this.#now = now;
  }

  allows(key: string): boolean {
    const spent = (((this.#fullAt.get(key) ?? 0) - this.#now()) / 1000) * this.#rate.perSecond;
    return spent <= this.#rate.burst - 1;
  }

  charge(key: string): void {
    this.#fullAt.set(key, Math.max(this.#fullAt.get(key) ?? 0, this.#now()) + 1000 / this.#rate.perSecond);
  }
}
