import { setImmediate } from 'node:timers/promises';

/** Runs one write at a time. Requests that arrive meanwhile become a single further write, of the latest state. */
export class Writer {
  readonly #write: () => Promise<unknown>;
  #wanted = false;
  #running: Promise<void> | undefined;

  /** `write` must not reject. */
  constructor(write: () => Promise<unknown>) {
    this.#write = write;
  }

  /** Resolves once the state as it is now has been written. */
  request(): Promise<void> {
    this.#wanted = true;
    return (this.#running ??= this.#run());
  }

  async #run(): Promise<void> {
    while (this.#wanted) {
      await setImmediate();
      this.#wanted = false;
      await this.#write();
    }
    this.#running = undefined;
  }
}
