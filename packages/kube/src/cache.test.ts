import { createLogger } from '@brupop/runtime/log';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { type CacheOptions, WatchCache } from './cache.ts';
import { ApiError, TransportError } from './errors.ts';
import { Resources } from './paths.ts';
import type { KubeObject } from './wire.ts';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** Runs a cache for ten minutes against watches that all end in the same way. */
async function tenMinutesOf(failure: Error | undefined) {
  const seen = { lists: 0, watches: 0, lines: 0 };
  const client = {
    async *pages() {
      seen.lists++;
      yield await Promise.resolve({ metadata: { resourceVersion: '1' }, items: [] });
    },
    async *watch() {
      seen.watches++;
      yield* await (failure ? Promise.reject(failure) : Promise.resolve([]));
    },
  } satisfies CacheOptions<KubeObject, KubeObject>['client'];
  const logger = createLogger('test', {}, { write: () => seen.lines++ });
  const cache = new WatchCache({ client, logger, resource: Resources.nodes, trim: (node) => node });
  const stop = new AbortController();
  const running = cache.run(stop.signal);
  await jest.advanceTimersByTimeAsync(600_000);
  const { unbroken } = cache.health;
  stop.abort();
  await jest.advanceTimersByTimeAsync(60_000);
  await running;
  return { ...seen, unbroken };
}

test.each([
  ['a reset', new TransportError('WATCH', new Error('reset')), false],
  ['429', new ApiError('WATCH', { code: 429 }), false],
  ['410', new ApiError('WATCH', { code: 410 }), true],
  ['500', new ApiError('WATCH', { code: 500 }), true],
])('a watch that always ends in %s is retried slowly and logged once', async (_, failure, relists) => {
  const { lists, watches, lines, unbroken } = await tenMinutesOf(failure);
  expect(watches).toBeGreaterThan(50);
  expect(watches).toBeLessThan(130);
  expect({ lists, lines, unbroken }).toEqual({ lists: relists ? watches : 1, lines: 1, unbroken: false });
});

test('a watch that always ends at once is no storm either', async () => {
  expect((await tenMinutesOf(undefined)).watches).toBeLessThan(130);
});

test('Retry-After is obeyed', async () => {
  expect((await tenMinutesOf(new ApiError('WATCH', { code: 429 }, '60'))).watches).toBeLessThanOrEqual(10);
});

test('a revision counts as reached only once the watch has delivered it', async () => {
  jest.useRealTimers();
  const stop = new AbortController();
  let deliver = (): void => undefined;
  const delivered = new Promise<void>((resolve) => (deliver = resolve));
  const at = (resourceVersion: string) => ({ metadata: { name: 'a', uid: 'a', resourceVersion } });
  const client = {
    async *pages() {
      yield await Promise.resolve({ metadata: { resourceVersion: '9' }, items: [] });
    },
    async *watch() {
      await delivered;
      yield { type: 'BOOKMARK' as const, object: at('11') };
      stop.abort();
    },
  } satisfies CacheOptions<KubeObject, KubeObject>['client'];
  const logger = createLogger('test', {}, { write: () => undefined });
  const cache = new WatchCache({ client, logger, resource: Resources.pods, trim: (pod) => pod });
  const running = cache.run(stop.signal);
  await cache.whenSynced();

  cache.observe(at('10'));
  expect([await cache.reaches('9', 1), await cache.reaches('10', 1)]).toEqual([true, false]);
  const reached = cache.reaches('10', 60_000);
  deliver();
  expect(await reached).toBe(true);
  await running;
});

test('beforeNextPage holds a list between its pages, and not after the last', async () => {
  const steps: string[] = [];
  const stop = new AbortController();
  const client = {
    async *pages() {
      for (const next of ['more', undefined]) {
        steps.push('page');
        yield await Promise.resolve({ metadata: { resourceVersion: '1', continue: next }, items: [] });
      }
    },
    async *watch() {
      stop.abort();
      yield* await Promise.resolve([]);
    },
  } satisfies CacheOptions<KubeObject, KubeObject>['client'];
  const beforeNextPage = async () => {
    await jest.advanceTimersByTimeAsync(1000);
    steps.push('waited');
  };
  const logger = createLogger('test', {}, { write: () => undefined });
  await new WatchCache({ client, logger, resource: Resources.pods, trim: (pod) => pod, beforeNextPage }).run(
    stop.signal,
  );
  expect(steps).toEqual(['page', 'waited', 'page']);
});
