import { sleep } from '@brupop/runtime/clock';

/** Lets watches cut short the sleep of one loop. A call that comes while the loop is busy is not lost. */
export class Wakeup {
  #called = new AbortController();

  // Without a reason of its own, each call would build a DOMException.
  readonly call = (): void => this.#called.abort(true);

  /** Until `call`, `signal` or the end of `ms`. It never rejects. */
  async sleep(ms: number, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return;
    signal?.addEventListener('abort', this.call);
    await sleep(ms, this.#called.signal);
    signal?.removeEventListener('abort', this.call);
    this.#called = new AbortController();
  }
}
