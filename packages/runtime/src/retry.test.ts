import { describe, expect, jest, test } from '@jest/globals';
import { backoffMs, jittered } from './backoff.ts';
import { sleep } from './clock.ts';
import { retry } from './retry.ts';

describe('backoffMs', () => {
  test.each([
    [1, 50, 100],
    [3, 200, 400],
    [5000, 500, 1000],
  ])('after %d failures it is between %d and %d', (failures, low, high) => {
    const extremes = [0, 1].map((random) => backoffMs(failures, { firstMs: 100, maxMs: 1000 }, () => random));
    expect(extremes).toEqual([low, high]);
  });

  test('jitter keeps the mean', () => {
    expect([0, 0.5].map((random) => jittered(1000, () => random))).toEqual([800, 1000]);
  });
});

describe('sleep', () => {
  test('ends when aborted', async () => {
    const stop = new AbortController();
    const sleeping = sleep(Infinity, stop.signal);
    stop.abort();
    await expect(sleeping).resolves.toBeUndefined();
  });

  test("lasts beyond the longest of Node's timers", async () => {
    jest.useFakeTimers();
    const woken = jest.fn();
    void sleep(2 ** 31 + 1000).then(woken);
    await jest.advanceTimersByTimeAsync(2 ** 31);
    expect(woken).not.toHaveBeenCalled();
    await jest.advanceTimersByTimeAsync(1000);
    expect(woken).toHaveBeenCalled();
    jest.useRealTimers();
  });
});

describe('retry', () => {
  const failing = () => jest.fn(() => Promise.reject<string>(new Error('no')));

  test('tries until it works', async () => {
    const operation = failing();
    const onFailure = (_: Error, failures: number) => {
      if (failures === 3) operation.mockResolvedValue('yes');
    };
    await expect(retry(operation, { firstMs: 1, onFailure })).resolves.toBe('yes');
    expect(operation).toHaveBeenCalledTimes(4);
  });

  test.each([
    [{ retries: 2 }, 3],
    [{ shouldRetry: () => false }, 1],
  ])('gives up under %j', async (options, calls) => {
    const operation = failing();
    await expect(retry(operation, { firstMs: 1, ...options })).rejects.toThrow('no');
    expect(operation).toHaveBeenCalledTimes(calls);
  });

  test('an abort cuts short the wait that the failure asked for', async () => {
    const stop = new AbortController();
    const retryAfterMs = () => {
      setImmediate(() => stop.abort(new Error('stopped')));
      return 3_600_000;
    };
    await expect(retry(failing(), { signal: stop.signal, retryAfterMs })).rejects.toThrow('stopped');
  });
});
