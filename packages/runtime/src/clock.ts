export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Resolves after `ms`, or at once when `signal` aborts. It never rejects, so look at the signal afterwards. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', finish);
      resolve(signal?.aborted || ms <= MAX_TIMER_MS ? undefined : sleep(ms - MAX_TIMER_MS, signal));
    };
    const timer = setTimeout(finish, Math.max(0, Math.min(ms, MAX_TIMER_MS)));
    signal?.addEventListener('abort', finish);
  });
}

export const systemClock: Clock = { now: () => Date.now(), sleep };
