import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { isStream } from './call.ts';
import { type Fault, FaultInjector } from './injector.ts';
import { type Relay, relayOnSocket } from './relay.ts';

let dir: string, server: Server, relay: Relay, injector: FaultInjector, happened: string[], watch: ServerResponse;

beforeEach(async () => {
  dir = mkdtempSync(join(tmpdir(), 'faults-'));
  happened = [];
  injector = new FaultInjector();
  server = createServer(({ method }, response) => {
    happened.push('served');
    if (method === 'GET') (watch = response).flushHeaders();
    else response.end('done');
  });
  await once(server.listen(join(dir, 'real')), 'listening');
  const signal = (name: string) => {
    happened.push(name);
    if (name === 'SIGKILL') relay.close();
  };
  relay = await relayOnSocket(join(dir, 'relay'), {
    caller: { program: 'controller', pod: 'pod', node: 'node-1', signal },
    peer: 'kubernetes',
    target: () => ({ socketPath: join(dir, 'real') }),
    handle: (exchange) => injector.handle(exchange),
  });
});

afterEach(() => {
  relay.close();
  server.close().closeAllConnections();
  rmSync(dir, { recursive: true, force: true });
});

async function call(method: string, path: string) {
  const sent = request({ socketPath: join(dir, 'relay'), method, path, agent: false }).end();
  return ((await once(sent, 'response')) as [IncomingMessage])[0];
}

const until = () => Promise.resolve();

test.each<[Fault, number | 'lost', string[]]>([
  [{ kind: 'kill-before' }, 'lost', ['SIGKILL']],
  [{ kind: 'kill-after' }, 'lost', ['served', 'SIGKILL']],
  [{ kind: 'lose-reply' }, 'lost', ['served']],
  [{ kind: 'freeze-before', until }, 200, ['SIGSTOP', 'SIGCONT', 'served']],
  [{ kind: 'freeze-after', until }, 200, ['served', 'SIGSTOP', 'SIGCONT']],
  [{ kind: 'refuse', status: 429 }, 429, []],
])('%j gives the caller %s', async (fault, answer, events) => {
  const trap = injector.arm(({ path }) => path === '/chosen', fault);
  expect(await text(await call('POST', '/other'))).toBe('done');
  happened.length = 0;
  const got = await call('POST', '/chosen').then(
    ({ statusCode }) => statusCode,
    () => 'lost',
  );
  expect([got, happened, trap.call?.path]).toEqual([answer, events, '/chosen']);
});

test.each([
  ['deliver', /^first\n$/],
  ['expire', /^\{"type":"ERROR".*"code":410.*\n$/],
] as const)('a hold that ends in %s', async (ending, expected) => {
  const release = injector.streams.hold(isStream);
  const events = await call('GET', '/pods?watch=true');
  watch.end('first\n');
  await text(await call('POST', '/other'));
  expect(events.readableLength).toBe(0);
  expect(release(ending)).toBe(1);
  expect(await text(events)).toMatch(expected);
});
