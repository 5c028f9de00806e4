import { sleep } from '@brupop/runtime/clock';

/** Far less than a list's continue token lasts. */
const HEAD_START_MS = 10_000;

/**
 * Two controllers that start together would both list a large cluster at once, and the leader would take twice as
 * long. So the standby leaves the API server to a new leader for its first seconds.
 */
export class HeadStart {
  readonly #ledSince: () => number | undefined;
  readonly #ended = new AbortController();
  #over: Promise<void> | undefined;

  /** `ledSince` is when the Lease was taken, by its holder's clock, if it has one. */
  constructor(ledSince: () => number | undefined) {
    this.#ledSince = ledSince;
  }

  /** Only the first call starts a wait, so no later list is held up. */
  readonly wait = (): Promise<void> => {
    const ledForMs = Math.max(0, Date.now() - (this.#ledSince() ?? Infinity));
    return (this.#over ??= sleep(HEAD_START_MS - ledForMs, this.#ended.signal));
  };

  /** For when this process leads, or stops. */
  readonly end = (): void => this.#ended.abort();
}
