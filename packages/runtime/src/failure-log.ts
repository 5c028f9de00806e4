import { errorText } from './errors.ts';
import type { Logger } from './log.ts';

/** An outage whose errors all differ, say by a port number, must not flood the log either. */
const MAX_CAUSES_LOGGED = 5;

/** Logs each cause of a repeating failure once, and then the recovery. */
export class FailureLog {
  readonly #log: Pick<Logger, 'warn' | 'info'>;
  readonly #activity: string;
  readonly #causes = new Set<string>();
  #failures = 0;

  /** `activity` is the subject of "... failed" and "... works again", such as `watching Nodes`. */
  constructor(log: Pick<Logger, 'warn' | 'info'>, activity: string) {
    this.#log = log;
    this.#activity = activity;
  }

  /** Failures since the last success. */
  get failures(): number {
    return this.#failures;
  }

  failed(error: unknown, fields: object = {}): void {
    this.#failures++;
    const cause = errorText(error);
    if (this.#causes.has(cause) || this.#causes.size >= MAX_CAUSES_LOGGED) return;
    this.#causes.add(cause);
    this.#log.warn({ ...fields, error: cause }, `${this.#activity} failed`);
  }

  succeeded(): void {
    if (this.#failures === 0) return;
    this.#log.info({ failures: this.#failures }, `${this.#activity} works again`);
    this.#failures = 0;
    this.#causes.clear();
  }
}
