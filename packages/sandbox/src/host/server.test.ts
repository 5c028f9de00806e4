import { expect, test } from '@jest/globals';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { type IncomingMessage, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { Host } from './host.ts';
import { HostLog } from './log.ts';
import { Repository } from './repository.ts';
import { serveHost } from './server.ts';

test('a host answers on its socket, can drop a reply, and is logged', async () => {
  const dir = await mkdtemp(join(tmpdir(), 'host-'));
  const socketPath = join(dir, 'api.sock');
  const host = new Host({ name: 'node-1', version: '1.20.0', repository: new Repository('1.20.0') });
  const log = new HostLog(join(dir, 'hosts.jsonl'));
  log.follow(host);
  const server = await serveHost(host, socketPath);
  const call = async (method: string, path: string) =>
    ((await once(request({ socketPath, method, path }).end(), 'response')) as [IncomingMessage])[0];
  try {
    expect(await json(await call('GET', '/os'))).toMatchObject({ version_id: '1.20.0' });
    host.fault('reboot-drops-reply');
    const booted = once(host, 'boot');
    await expect(call('POST', '/actions/reboot')).rejects.toThrow('socket hang up');
    await booted;
    const lines = (await readFile(join(dir, 'hosts.jsonl'), 'utf8')).trim().split('\n');
    expect(lines.map((line) => JSON.parse(line) as unknown)).toEqual(
      ['reboot', 'boot'].map((event) => ({ time: expect.any(Number), node: 'node-1', event, version: '1.20.0' })),
    );
  } finally {
    await server.close();
    log.close();
    await rm(dir, { recursive: true });
  }
});
