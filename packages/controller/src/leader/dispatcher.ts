import { retryAfterMs } from '@brupop/kube/errors';
import { backoffMs } from '@brupop/runtime/backoff';
import { sleep } from '@brupop/runtime/clock';
import { FailureLog } from '@brupop/runtime/failure-log';
import type { Logger } from '@brupop/runtime/log';
import { StaleError } from './workbench.ts';

export interface Task {
  /** Tasks with one key never overlap. */
  key: string;
  /** Bookkeeping for thousands of waiting nodes must not delay the few that are disrupted, nor the ledger. */
  lane: Lane;
  run: () => Promise<void>;
  /** The least time before the next task with this key. */
  restMs?: number;
}

type Lane = keyof typeof WIDTH;

const WIDTH = { control: 16, urgent: 64, routine: 16 };
const BACKOFF = { firstMs: 100, maxMs: 15_000 };
/** Losing a race is routine, and the next try goes at once unless it keeps happening. */
const FREE_STALE_TRIES = 3;

/** Runs the tasks of the latest plan. What it has not begun when the next plan comes is dropped. */
export class Dispatcher {
  readonly #signal: AbortSignal;
  readonly #onSettled: () => void;
  readonly #failureLog: FailureLog;
  readonly #log: Logger;
  /** Running, or resting after a run. */
  readonly #busy = new Map<string, Promise<void>>();
  readonly #failures = new Map<string, number>();
  readonly #running: Record<Lane, number> = { control: 0, urgent: 0, routine: 0 };
  #waiting: Record<Lane, Task[]> = { control: [], urgent: [], routine: [] };
  /** Errors in a row, of whatever key. While the API server is failing, every task keeps its place during its back-off. */
  #errors = 0;

  constructor(log: Logger, signal: AbortSignal, onSettled: () => void) {
    this.#log = log;
    this.#signal = signal;
    this.#onSettled = onSettled;
    this.#failureLog = new FailureLog(log, 'carrying out the plan');
  }

  /** A task whose key is busy was planned on a half-done state, so it is left for the plan that follows. */
  submit(tasks: readonly Task[]): void {
    this.#waiting = { control: [], urgent: [], routine: [] };
    const keys = new Set(tasks.map(({ key }) => key));
    for (const task of tasks.toReversed()) {
      if (!this.#busy.has(task.key)) this.#waiting[task.lane].push(task);
    }
    for (const key of this.#failures.keys()) {
      if (!keys.has(key) && !this.#busy.has(key)) this.#failures.delete(key);
    }
    if (this.#failures.size === 0) this.#failureLog.succeeded();
    for (const lane of Object.keys(WIDTH) as Lane[]) this.#fill(lane);
  }

  /** For after the signal has aborted. */
  async drain(): Promise<void> {
    await Promise.all(this.#busy.values());
  }

  #fill(lane: Lane): void {
    while (this.#running[lane] < WIDTH[lane] && !this.#signal.aborted) {
      const task = this.#waiting[lane].pop();
      if (!task) return;
      this.#running[lane]++;
      this.#busy.set(task.key, this.#run(task));
    }
  }

  async #run(task: Task): Promise<void> {
    const restMs = await this.#attempt(task);
    const keepsPlace = this.#errors > WIDTH.routine;
    if (keepsPlace) await sleep(restMs, this.#signal);
    this.#running[task.lane]--;
    this.#fill(task.lane);
    if (!keepsPlace && restMs > 0) await sleep(restMs, this.#signal);
    this.#busy.delete(task.key);
    this.#onSettled();
  }

  /** Resolves to how long the key has to rest. */
  async #attempt({ key, run, restMs = 0 }: Task): Promise<number> {
    try {
      await run();
      this.#failures.delete(key);
      this.#errors = 0;
      return restMs;
    } catch (error) {
      if (this.#signal.aborted) return 0;
      const failures = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, failures);
      if (error instanceof StaleError) {
        this.#log.debug({ key }, error.message);
        return failures > FREE_STALE_TRIES ? backoffMs(failures - FREE_STALE_TRIES, BACKOFF) : 0;
      }
      this.#errors++;
      this.#failureLog.failed(error, { key });
      return retryAfterMs(error) + backoffMs(failures, BACKOFF);
    }
  }
}
