import { setMaxListeners } from 'node:events';
import { type ApiserverClient, ApiserverRefusal } from '@brupop/agent/io/apiserver-client';
import { followOrders } from '@brupop/agent/io/follow-orders';
import { Shadows } from '@brupop/apiserver/shadows';
import type { KubeClient } from '@brupop/kube/client';
import { ApiError } from '@brupop/kube/errors';
import { sleep } from '@brupop/runtime/clock';
import { createLogger } from '@brupop/runtime/log';
import { afterEach, expect, jest, test } from '@jest/globals';

const AGENTS = 200;
const OUTAGE_SECONDS = 300;

afterEach(() => void jest.useRealTimers());

test('brupop#478: 200 agents and five minutes without the CRD make few requests and log lines, and then recover', async () => {
  jest.useFakeTimers();
  const life = new AbortController();
  const { signal } = life;
  setMaxListeners(0, signal);
  const seen = { lists: 0, streams: 0, lines: 0, connected: 0 };
  const logger = createLogger('test', {}, { write: () => seen.lines++ });
  let installed = false;

  const kubernetes = {
    *pages() {
      seen.lists++;
      if (!installed) throw new ApiError('GET shadows', { code: 404 });
      yield { metadata: { resourceVersion: '1' }, items: [] };
    },
    async *watch() {
      yield* await sleep(Infinity, signal).then(() => []);
    },
  } as unknown as KubeClient;
  const shadows = new Shadows({ client: kubernetes, logger, namespace: 'ns', onChange: () => undefined });
  const unavailable = { statusCode: 503, headers: { 'retry-after': '1' } };
  const apiserver = {
    async *orders() {
      seen.streams++;
      if (!shadows.current) throw new ApiserverRefusal(unavailable, 'no current view');
      yield {};
      await sleep(Infinity, signal);
    },
  } as unknown as ApiserverClient;
  const running = [
    shadows.watch(signal),
    ...Array.from({ length: AGENTS }, () => followOrders(apiserver, () => seen.connected++, logger, signal)),
  ];

  await jest.advanceTimersByTimeAsync(OUTAGE_SECONDS * 1000);
  expect(seen.connected).toBe(0);
  expect(seen.lists).toBeLessThan(OUTAGE_SECONDS / 4);
  expect(seen.streams / AGENTS).toBeLessThan(OUTAGE_SECONDS / 10);
  expect(seen.lines).toBe(AGENTS + 1);

  installed = true;
  await jest.advanceTimersByTimeAsync(35_000);
  expect(seen.connected).toBe(AGENTS);
  life.abort();
  await Promise.all(running);
});
