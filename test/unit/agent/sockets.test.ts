import { writeFile } from 'node:fs/promises';
import { networkInterfaces } from 'node:os';
import { ApiserverClient } from '@brupop/agent/io/apiserver-client';
import { runAgent } from '@brupop/agent/run-agent';
import { agentOptions } from '@brupop/agent/settings';
import { createLogger } from '@brupop/runtime/log';
import { afterEach, expect, test } from '@jest/globals';
import { NEW, permittedSpec, stagingSpec } from './shadows.ts';
import { Wire } from './wire.ts';

const CLAIM = { route: 'claim', body: { attempt: 'a1', boot_id: 'b', stage: 'Claimed' } } as const;
const hasIpv6 = Object.values(networkInterfaces()).some((all) => all?.some(({ address }) => address === '::1'));

let wire: Wire;
let stop = () => Promise.resolve();

function start(silenceMs?: number) {
  const lines: string[] = [];
  const log = createLogger('agent', {}, { write: (line) => void lines.push(line) });
  const options = agentOptions(wire.env);
  const stopping = new AbortController();
  const apiserver = { ...options.apiserver, silenceMs };
  const running = runAgent({ ...options, apiserver, log, stopGraceMs: 200 }, stopping.signal);
  stop = () => {
    stopping.abort();
    return running;
  };
  return lines;
}

async function open(address?: string) {
  wire = await new Wire().open(address);
}

const checked = () => wire.until(() => wire.shadow.status?.host?.offered);

afterEach(async () => {
  await stop();
  await wire.close();
});

test('updates a host', async () => {
  await open();
  start();
  await checked();
  wire.store({ ...wire.shadow, spec: stagingSpec(wire.host) });
  await wire.until(() => wire.shadow.status?.host?.staged);
  wire.store({ ...wire.shadow, spec: permittedSpec(wire.shadow.spec, wire.host.bootId) });
  await wire.until(() => wire.host.version === NEW);
  expect(wire.shadow.status!.claim!.stage).toBe('RebootRequested');
});

(hasIpv6 ? test : test.skip)('brupop#178: dials an IPv6 address', async () => {
  await open('::1');
  start();
  await checked();
  expect(wire.shadow.status!.target_version).toBe(NEW);
});

test('takes up a new token and a new CA when its stream is closed, and logs nothing of it', async () => {
  await open();
  const lines = start();
  await checked();
  await wire.rotateAuthority();
  await writeFile(wire.env.TOKEN_FILE, '\ufeffsecond\r\n');
  const logged = lines.length;
  for (const stream of wire.streams) stream.end();
  wire.streams.clear();
  await wire.until(() => wire.streams.size === 1);
  expect([wire.requests.at(-1), lines.length]).toEqual(['Bearer second', logged]);
});

test.each([
  ['falls silent', '{}\n'],
  ['talks nonsense', '{"permit":7}\n'],
])('replaces a stream that %s', async (_, text) => {
  await open();
  wire.overrides.push((response) => response.write(text));
  start(500);
  await checked();
  expect(wire.shadow.status!.target_version).toBe(NEW);
});

test('stops although the apiserver never answers', async () => {
  await open();
  wire.overrides.push(
    (response) => response.write('{"shadow_uid":"shadow-1"}\n'),
    () => undefined,
  );
  const lines = start();
  await wire.until(() => wire.requests.length === 2);
  await stop();
  expect(lines.at(-1)).toContain('stopping before all was tidied up');
});

test('never shows its token to a server of another name', async () => {
  await open();
  await wire.rotateAuthority('brupop-apiserver.other.svc');
  const answer = await new ApiserverClient(agentOptions(wire.env).apiserver).send(CLAIM);
  expect(answer).toEqual({ kind: 'failed', error: expect.stringContaining('altnames') });
  expect(wire.requests).toEqual([]);
});

test.each([
  [404, {}, { kind: 'refused' }],
  [409, {}, { kind: 'refused' }],
  [429, { 'retry-after': '7' }, { kind: 'failed', retryAfterMs: 7000 }],
  [429, {}, { kind: 'failed', retryAfterMs: 1000 }],
  [401, {}, { kind: 'failed', error: 'the apiserver answered 401: why' }],
])('reads %d %j', async (status, headers, answer) => {
  await open();
  wire.overrides.push((response) => response.writeHead(status, headers).end('why'));
  expect(await new ApiserverClient(agentOptions(wire.env).apiserver).send(CLAIM)).toMatchObject(answer);
});

test('names the setting that is missing or wrong', async () => {
  await open();
  expect(() => agentOptions({ ...wire.env, HOST_API_SOCKET: ' ' })).toThrow('HOST_API_SOCKET is not set');
  expect(() => agentOptions({ ...wire.env, BOOT_ID_FILE: wire.env.CA_FILE })).toThrow(/^BOOT_ID_FILE .* boot ID$/);
});
