import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join, resolve } from 'node:path';
import { InvalidArgumentError } from 'commander';
import type { Entrant } from '../pace/contender.ts';
import { kured } from './kured.ts';
import { upstream } from './upstream.ts';

const PEERS = {
  upstream: { create: upstream, files: ['agent', 'apiserver', 'controller', 'bottlerocket-update-operator.yaml'] },
  kured: { create: kured, files: ['kured'] },
};

/** From `NAME=DIR`. */
export function parsePeer(text: string): Entrant {
  const [, name = '', folder = ''] = /^(\w+)=(.+)$/.exec(text) ?? [];
  if (name !== 'upstream' && name !== 'kured') throw new InvalidArgumentError('It must be upstream=DIR or kured=DIR.');
  const dir = resolve(folder);
  const missing = PEERS[name].files.filter((file) => !existsSync(join(dir, file)));
  if (missing.length > 0) throw new InvalidArgumentError(`${dir} lacks ${missing.join(', ')}.`);
  if (process.getuid?.() !== 0)
    throw new InvalidArgumentError('A peer runs in namespaces of its own, which needs root.');
  return { name, create: (scratch) => PEERS[name].create(dir, scratch) };
}

/** Peers listen on every address and dial names, so this process is run again on a network with only loopback. */
export function leaveTheNetwork(): void {
  if (Object.keys(networkInterfaces()).every((name) => name === 'lo')) return;
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const { status } = spawnSync('unshare', ['--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...again], {
    stdio: 'inherit',
  });
  process.exit(status ?? 1);
}
