import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { cacheDir, install } from './install.ts';
import { kubernetesTools, nodeBinary } from './tools.ts';

/** Records its arguments in the folder that it is asked to make. */
const INSTALLER = '#!/bin/sh\n/bin/mkdir -p "$5/bin" && echo "$@" > "$5/bin/args"\n';
const sha256 = createHash('sha256').update(INSTALLER).digest('hex');

const server = createServer((request, response) => {
  downloads += 1;
  response.writeHead(request.url === '/micromamba' ? 200 : 404).end(INSTALLER);
});
let downloads: number;
let root: string;
let env: { PATH: string; BRUPOP_CACHE_DIR: string };
const url = (path: string) => `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
const optionsWith = (more = {}) => ({ env: { ...env, ...more }, micromamba: { url: url('/micromamba'), sha256 } });

beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => server.close().closeAllConnections());
beforeEach(async () => {
  downloads = 0;
  root = await mkdtemp(join(tmpdir(), 'brupop-tools-'));
  env = { PATH: join(root, 'path'), BRUPOP_CACHE_DIR: join(root, 'my cache') };
  await mkdir(env.PATH);
});
afterEach(() => rm(root, { recursive: true }));

describe('with an installer on PATH', () => {
  test.each(['micromamba', 'mamba', 'conda'])('%s installs from conda-forge alone', async (name) => {
    await writeFile(join(env.PATH, name), INSTALLER, { mode: 0o755 });
    const bin = await install(['etcd=3.4.16'], optionsWith());
    expect(await readFile(join(bin, 'args'), 'utf8')).toContain(
      '--override-channels --channel conda-forge etcd=3.4.16',
    );
    expect(downloads).toBe(0);
  });

  test('installs that race end with one folder', async () => {
    await writeFile(join(env.PATH, 'conda'), INSTALLER, { mode: 0o755 });
    const bins = await Promise.all([1, 2, 3, 4].map(() => install(['etcd=3.4.16'], optionsWith())));
    expect(new Set(bins).size).toBe(1);
    expect(await readdir(env.BRUPOP_CACHE_DIR)).toEqual([expect.stringMatching(/^\.install-/), 'etcd-3.4.16']);
  });

  test('a failure is one line with the cause, and leaves nothing behind', async () => {
    await writeFile(join(env.PATH, 'mamba'), '#!/bin/sh\nprintf "no such\\n  package" >&2; exit 1', { mode: 0o755 });
    await expect(install(['etcd=9'], optionsWith())).rejects.toThrow(
      'mamba could not install etcd=9 from conda-forge: no such package',
    );
    expect(await readdir(env.BRUPOP_CACHE_DIR)).toEqual([]);
  });
});

describe('with no installer', () => {
  test('micromamba is downloaded once, and used', async () => {
    await install(['etcd=3.4.16'], optionsWith());
    expect(await readdir(await install(['actionlint=1.7.12'], optionsWith()))).toEqual(['args']);
    expect(downloads).toBe(1);
  });

  test.each([
    ['a wrong checksum', '/micromamba', '0'.repeat(64), /checksum/],
    ['a missing file', '/gone', sha256, /answered 404/],
  ])('%s stores nothing and says what to install', async (_, path, sum, cause) => {
    const failure = install(['etcd=3.4.16'], { env, micromamba: { url: url(path), sha256: sum } });
    await expect(failure).rejects.toThrow(/^Install micromamba, mamba or conda[^\n]*$/);
    await expect(failure).rejects.toThrow(cause);
    expect(await readdir(env.BRUPOP_CACHE_DIR)).toEqual([]);
  });
});

test('the environment chooses the versions', async () => {
  expect((await kubernetesTools(optionsWith())).version).toBe('1.34.3');
  expect((await kubernetesTools(optionsWith({ BRUPOP_KUBERNETES_VERSION: ' v1.30.3 ' }))).version).toBe('1.30.3');
  expect(await nodeBinary(optionsWith())).toBe(process.execPath);
  expect(await nodeBinary(optionsWith({ BRUPOP_NODE_VERSION: '24.16.0' }))).toMatch(/nodejs-24\.16\.0\/bin\/node$/);
  await expect(nodeBinary(optionsWith({ BRUPOP_NODE_VERSION: '../24' }))).rejects.toThrow('BRUPOP_NODE_VERSION is');
});

test('the cache follows XDG_CACHE_HOME unless BRUPOP_CACHE_DIR is set', () => {
  expect(cacheDir({ XDG_CACHE_HOME: '/x' })).toBe('/x/brupop');
  expect(cacheDir({ XDG_CACHE_HOME: '/x', BRUPOP_CACHE_DIR: '/y' })).toBe('/y');
});
