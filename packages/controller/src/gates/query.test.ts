import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterEach, expect, test } from '@jest/globals';
import { askGate } from './query.ts';

let server: Server;
afterEach(() => {
  server.closeAllConnections();
  server.close();
});

async function serve(listener: RequestListener) {
  server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return `http://me:hunter2@127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const ask = (url: string, signal = new AbortController().signal, timeoutMs = 60_000) =>
  askGate({ url, query: 'up{a="b+c&d"} == 0' }, () => 7, signal, timeoutMs);

const vector = (result: unknown, warnings?: string[]) =>
  JSON.stringify({ status: 'success', data: { resultType: 'vector', result }, warnings });

test.each([
  ['', '/api/v1/query'],
  ['/', '/api/v1/query'],
  ['/prometheus/', '/prometheus/api/v1/query'],
  ['/api/v1/query', '/api/v1/query'],
  ['/select/0/api/v1', '/select/0/api/v1/query'],
])('a URL that ends in %j is asked at %s, with its password', async (suffix, path) => {
  const seen: unknown[] = [];
  const url = await serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url!, 'http://localhost');
    seen.push(pathname, searchParams.get('query'), request.headers.authorization);
    response.end(vector([]));
  });
  expect(await ask(url + suffix)).toEqual({ askedAt: 7, state: 'open', detail: '' });
  expect(seen).toEqual([path, 'up{a="b+c&d"} == 0', `Basic ${btoa('me:hunter2')}`]);
});

test.each([
  [
    200,
    vector([{ metric: { __name__: 'up', job: 'b' } }, { metric: { __name__: 'up', job: 'a' } }]),
    'firing',
    'up{job="a"} and 1 more',
  ],
  [200, vector([], ['PromQL info: metric might not be a counter']), 'open', ''],
  [200, vector([], ['store 2 is down']), 'unanswered', 'may be incomplete: store 2 is down'],
  [200, '{"status":"success","data":{"resultType":"scalar","result":[1,"0"]}}', 'unanswered', 'returns a scalar'],
  [200, '{"status":"success"}', 'unanswered', 'not from Prometheus'],
  [200, '<html>Sign in</html>', 'unanswered', 'not from Prometheus'],
  [400, '{"status":"error","error":"parse error"}', 'unanswered', 'refused the query: parse error'],
  [302, '', 'unanswered', 'HTTP 302'],
  [503, vector([]), 'unanswered', 'HTTP 503'],
])('HTTP %d with %s is %s', async (code, body, state, detail) => {
  const answer = await ask(await serve((_, response) => response.writeHead(code).end(body)));
  expect(answer.state).toBe(state);
  expect(answer.detail).toContain(detail);
});

test('an endless answer is cut off', async () => {
  const url = await serve((_, response) => response.write(' '.repeat(2 ** 21)));
  expect((await ask(url)).detail).toContain('over 1 MiB');
});

test('an answer that stalls meets the deadline', async () => {
  const url = await serve((_, response) => response.write('{'));
  expect(await ask(url, undefined, 50)).toMatchObject({ state: 'unanswered', detail: 'no answer in 50ms' });
});

test('a shutdown ends the wait', async () => {
  const shutdown = new AbortController();
  const url = await serve(() => shutdown.abort());
  expect(await ask(url, shutdown.signal)).toMatchObject({ state: 'unanswered', detail: 'the controller is stopping' });
});

test('a broken connection or URL keeps the gate closed and the password out of the message', async () => {
  const url = await serve((request) => request.socket.destroy());
  for (const answer of [await ask(url), await ask(`${url}:x`)]) {
    expect(answer.state).toBe('unanswered');
    expect(answer.detail).not.toContain('hunter2');
  }
});
