/** All that a host knows of time, so that a simulation can supply its own. */
export interface HostClock {
  now(): number;
  /** Never calls back synchronously. Returns a function that cancels the call. */
  after(ms: number, callback: () => void): () => void;
}

export const realClock: HostClock = {
  now: () => Date.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, ms).unref();
    return () => clearTimeout(timer);
  },
};

/** Pending work that a reboot ends all at once. */
export class Timers {
  readonly #clock: HostClock;
  readonly #pending = new Set<() => void>();

  constructor(clock: HostClock) {
    this.#clock = clock;
  }

  after(ms: number, callback: () => void): void {
    const cancel = this.#clock.after(ms, () => {
      this.#pending.delete(cancel);
      callback();
    });
    this.#pending.add(cancel);
  }

  cancelAll(): void {
    for (const cancel of this.#pending) cancel();
    this.#pending.clear();
  }
}
