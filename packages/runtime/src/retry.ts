import pRetry from 'p-retry';
import { type Backoff, backoffMs } from './backoff.ts';
import { sleep } from './clock.ts';

export interface RetryOptions extends Partial<Backoff> {
  /** Ends the retries; the result then rejects with its reason. */
  signal?: AbortSignal;
  /** Tries after the first. By default there is no limit. */
  retries?: number;
  shouldRetry?: (error: Error) => boolean;
  /** The least wait that the failure itself asks for, as a Retry-After header does. */
  retryAfterMs?: (error: Error) => number | undefined;
  onFailure?: (error: Error, failures: number) => void;
}

/** Calls `operation` until it succeeds, with jittered back-off. A TypeError is taken for a bug and not retried. */
export function retry<T>(operation: () => Promise<T>, options: RetryOptions = {}): Promise<T> {
  const { signal, retries = Infinity, firstMs = 100, maxMs = 30_000, shouldRetry, retryAfterMs, onFailure } = options;
  return pRetry(operation, {
    signal,
    retries,
    // p-retry's own jitter vanishes at the longest wait, which is where a fleet needs it most.
    minTimeout: 0,
    factor: 1,
    onFailedAttempt: ({ error, attemptNumber }) => {
      if (!signal?.aborted) onFailure?.(error, attemptNumber);
    },
    shouldRetry: async ({ error, attemptNumber }) => {
      if (shouldRetry?.(error) === false) return false;
      await sleep((retryAfterMs?.(error) ?? 0) + backoffMs(attemptNumber, { firstMs, maxMs }), signal);
      return true;
    },
  });
}
