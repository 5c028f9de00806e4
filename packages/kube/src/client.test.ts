import { once } from 'node:events';
import { Agent, createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterEach, expect, test } from '@jest/globals';
import { KubeClient } from './client.ts';
import { ApiError, TransportError } from './errors.ts';

let close = () => {};
afterEach(() => close());

async function clientOf(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  close = () => server.close().closeAllConnections();
  const authorization = { agent: new Agent({ keepAlive: true }), headers: {} };
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/prefix/`;
  return new KubeClient({ credentials: { server: url, authorize: () => authorization }, fieldManager: 'test' });
}

test("pages follow one another on one connection, under the server's own path", async () => {
  const [urls, sockets] = [[] as string[], new Set()];
  const client = await clientOf((request, response) => {
    sockets.add(request.socket);
    const page = urls.push(request.url!);
    response.end(JSON.stringify({ metadata: { continue: page === 1 ? 'a+b' : '' }, items: [page] }));
  });
  expect(await client.list('/things', { pageSize: 1 })).toEqual([1, 2]);
  expect(urls).toEqual(['/prefix/things?limit=1', '/prefix/things?limit=1&continue=a%2Bb']);
  expect(sockets.size).toBe(1);
});

test('a refusal keeps its Status and Retry-After', async () => {
  const status = { reason: 'TooManyRequests', message: 'no', details: { causes: [{ reason: 'DisruptionBudget' }] } };
  const client = await clientOf((_, response) =>
    response.writeHead(429, { 'retry-after': '7' }).end(JSON.stringify(status)),
  );
  const error = await client.create('/eviction', {}).catch((error: unknown) => error);
  expect(error).toBeInstanceOf(ApiError);
  expect(error).toMatchObject({ code: 429, reason: status.reason, details: status.details, retryAfterMs: 7000 });
});

test.each<[string, RequestListener]>([
  ['never comes', () => {}],
  ['stalls', (_, response) => response.write('{')],
  ['breaks off', (_, response) => response.write('{}', () => response.destroy())],
  ['is not JSON', (_, response) => response.end('<html>')],
])('an answer that %s is a transport failure', async (_, listener) => {
  const client = await clientOf(listener);
  await expect(client.get('/thing', { timeoutMs: 50 })).rejects.toBeInstanceOf(TransportError);
});

test("an abort rejects with the signal's reason", async () => {
  const stop = new AbortController();
  const client = await clientOf(() => stop.abort(new Error('enough')));
  await expect(client.get('/thing', { signal: stop.signal })).rejects.toThrow(/^enough$/);
});

test('a watch joins split lines and throws an ERROR event', async () => {
  const client = await clientOf((_, response) => {
    response.write('{"type":"ADDED",', () => response.write('"object":"é"}\n{"type":"ERROR","object":{"code":410}}\n'));
  });
  const events = client.watch('/things', { resourceVersion: '1', timeoutSeconds: 60 });
  expect((await events.next()).value).toEqual({ type: 'ADDED', object: 'é' });
  await expect(events.next()).rejects.toMatchObject({ code: 410 });
});
