import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, describe, expect, test } from '@jest/globals';
import { withSandbox } from '@brupop/cli/sandbox/session';
import { retry } from '@brupop/runtime/retry';
import { runCommand } from '@brupop/sandbox/system/command';
import { installationRoot } from '@brupop/sandbox/system/installation';

const root = mkdtempSync(join(tmpdir(), 'brupop-command-'));
const started: ChildProcess[] = [];

// Only what the npm package ships, away from the checkout and its node_modules.
for (const part of ['dist', 'deploy', 'package.json']) {
  cpSync(join(installationRoot(), part), join(root, 'package', part), { recursive: true });
}
const BRUPOP = join(root, 'package', 'dist', 'brupop.js');

afterAll(() => {
  for (const child of started) child.kill('SIGKILL');
  rmSync(root, { recursive: true, force: true, maxRetries: 5 });
});

async function sandbox(...args: string[]) {
  const { code, stdout, stderr } = await runCommand(process.execPath, [BRUPOP, 'sandbox', ...args], { cwd: root });
  return { code, output: (stdout + stderr).replace(/\s+/g, ' ') };
}

function up(dir: string, ...flags: string[]) {
  const child = spawn(process.execPath, [BRUPOP, 'sandbox', 'up', '--dir', dir, ...flags], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  started.push(child);
  const ended = Promise.all([once(child, 'exit'), text(child.stderr)]).then(([[code], stderr]) => ({
    code: code as unknown,
    stderr,
  }));
  const wrote = (file: string) =>
    Promise.race([
      eventually(() => expect(child.exitCode !== null || existsSync(join(dir, file))).toBe(true)),
      ended.then(({ stderr }) => Promise.reject(new Error(`The sandbox ended: ${stderr}`))),
    ]);
  return { child, ended, wrote };
}

function eventually(check: () => unknown) {
  return retry(async () => await check(), { maxMs: 300, retries: 600 });
}

function childrenOf({ pid = 0 }: ChildProcess): string[] {
  return readdirSync('/proc').filter((id) => /^\d+$/.test(id) && statOf(id)[1] === String(pid));
}

/** The state and the parent's ID, or nothing once the process has gone. */
function statOf(pid: string): string[] {
  try {
    return readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
  } catch {
    return [];
  }
}

const isAlive = (pid: string) => !['Z', undefined].includes(statOf(pid)[0]);

function file(name: string, content: string): string {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), content);
  return join(root, name);
}

describe('a one-node sandbox with the default replicas', () => {
  const dir = join(root, `it's a ${'long '.repeat(25)}folder`);
  const kubectl = async (...args: string[]) => (await runCommand(join(dir, 'bin', 'kubectl'), args)).stdout;
  const shadow = (field: string) => kubectl('get', 'brs', '-A', '-o', `jsonpath={.items[*].status.${field}}`);
  let running: ReturnType<typeof up>;

  test('is ready once its agent has reported', async () => {
    const values = file('windows.yaml', '\uFEFFmax_concurrent_updates: 2\r\nlease_duration: 6s\r\n');
    running = up(dir, '--nodes', '1', '--from', 'v1.30.0', '--reboot', '200ms', '--values', values);
    await running.wrote('ready');
    expect(await shadow('current_version')).toBe('1.30.0');
    expect(readdirSync(join(dir, 'logs')).filter((name) => name.startsWith('brupop-agent-'))).toHaveLength(1);
    const helm = await runCommand(join(dir, 'bin', 'helm'), [
      'get',
      'values',
      'brupop-operator',
      '-n',
      'brupop-bottlerocket-aws',
    ]);
    expect(helm.stdout).toContain('max_concurrent_updates: 2');
  });

  test('refuses a second sandbox in its folder, and a node that it lacks', async () => {
    expect(await sandbox('up', '--dir', dir)).toEqual({
      code: 1,
      output: expect.stringContaining('A sandbox is running in'),
    });
    expect(await sandbox('fault', 'node-9', 'none', '--dir', dir)).toEqual({
      code: 1,
      output: expect.stringContaining('no node named "node-9". It has: node-1.'),
    });
  });

  test('brupop#14: takes a fault and a release, and updates the node that the operator itself runs on', async () => {
    expect((await sandbox('fault', 'node-1', 'repo-unreachable', '--dir', dir)).code).toBe(0);
    expect((await sandbox('release', '1.31.0', '--dir', dir)).code).toBe(0);
    await eventually(async () => expect(await shadow('reason')).toBe('UpdateCheckFailing'));
    expect((await sandbox('fault', 'node-1', 'none', '--dir', dir)).code).toBe(0);
    await eventually(async () =>
      expect([await shadow('current_version'), await shadow('reason')]).toEqual(['1.31.0', 'UpToDate']),
    );

    const lines = readFileSync(join(dir, 'hosts.jsonl'), 'utf8').trim().split('\n');
    const events = lines
      .map((line) => JSON.parse(line) as { event: string })
      .filter(({ event }) => event !== 'refresh');
    const line = (event: string, version: string) => ({ time: expect.any(Number), node: 'node-1', event, version });
    expect(events).toEqual([
      line('prepare', '1.30.0'),
      line('activate', '1.30.0'),
      line('reboot', '1.30.0'),
      line('boot', '1.31.0'),
    ]);
    await eventually(async () => expect(await kubectl('get', 'nodes', '--no-headers')).toMatch(/^node-1 +Ready /));
  });

  test('leaves no process after SIGINT', async () => {
    const children = childrenOf(running.child);
    expect(children.length).toBeGreaterThan(5);
    running.child.kill('SIGINT');
    expect(await running.ended).toEqual({ code: 0, stderr: '' });
    expect(children.filter(isAlive)).toEqual([]);
    expect(existsSync(join(dir, 'ready'))).toBe(false);
    expect((await sandbox('release', '1.32.0', '--dir', dir)).output).toContain('No sandbox is running');
  });
});

test.each(['SIGKILL', 'SIGTERM'] as const)(
  '%s during the start leaves nothing, and the folder can be used again',
  async (signal) => {
    const dir = join(root, 'cut-short');
    rmSync(join(dir, 'sandbox-state', 'kube-apiserver.log'), { force: true });
    const { child, wrote } = up(dir);
    await wrote('sandbox-state/kube-apiserver.log');
    const scratch = dirname(readlinkSync(join(dir, 'sandbox-state', 'control')));
    // An answer shows that the sandbox is past starting that process.
    expect((await sandbox('release', '1.21.0', '--dir', dir)).output).toContain('still starting');
    const children = childrenOf(child);
    expect(children.length).toBeGreaterThan(2);
    child.kill(signal);
    await eventually(() => expect([children.filter(isAlive), existsSync(scratch)]).toEqual([[], false]));
  },
);

test.each([
  [['up'], 2, "'--dir <dir>' not specified"],
  [['up', '--dir', ''], 2, 'Give a folder'],
  [['up', '--dir', 'x', '--nodes', '0'], 2, 'from 1 to 500'],
  [['up', '--dir', 'x', '--reboot', '30'], 2, 'Give a time such as'],
  [['up', '--dir', 'x', '--from', '1.20'], 2, 'Give a full version'],
  [['up', '--dir', 'x', '--values', 'absent.yaml'], 1, 'absent.yaml'],
  [['up', '--dir', 'x', '--values', file('broken.yaml', 'a: [1\nb: 2')], 1, 'is not valid YAML'],
  [['release', '1.21.0', '--dir', 'x', '--fault', 'fire'], 2, 'boot-fails, kubelet-dead'],
  [['fault', 'node-1', 'fire', '--dir', 'x'], 2, 'lock-held, repo-unreachable'],
])('%j is refused', async (args, code, message) => {
  expect(await sandbox(...args)).toEqual({ code, output: expect.stringContaining(message) });
  expect(existsSync(join(root, 'x'))).toBe(false);
});

test('a run fails if the referee saw a promise broken', async () => {
  const run = withSandbox({ dir: join(root, 'refereed'), nodes: 1, operator: false }, async (running) => {
    const host = running.host('node-1');
    host.handle('POST', '/actions/reboot');
    await once(host, 'boot');
  });
  await expect(run).rejects.toMatchObject({ exitCode: 1, message: expect.stringMatching(/Promise 1: node-1 /) });
});

test("somebody else's files are not overwritten", async () => {
  const theirs = file('home/bin/kubectl', 'mine');
  expect(await sandbox('up', '--dir', 'home')).toEqual({
    code: 1,
    output: expect.stringContaining('was not made by a sandbox'),
  });
  expect(readFileSync(theirs, 'utf8')).toBe('mine');
});
