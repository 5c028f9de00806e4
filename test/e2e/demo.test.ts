import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { startBrupop } from '../support/brupop-process.ts';

const NOT_A_KUBECONFIG = 'this would not parse: [';
const TIMEOUT_MS = 400_000;
let temp: string;

beforeEach(async () => {
  temp = await mkdtemp(join(tmpdir(), 'demo-'));
  await writeFile(join(temp, 'kubeconfig'), NOT_A_KUBECONFIG);
});

afterEach(() => rm(temp, { recursive: true, force: true }));

function demo(...flags: string[]) {
  return startBrupop(
    ['demo', ...flags],
    { ...process.env, TMPDIR: temp, KUBECONFIG: join(temp, 'kubeconfig') },
    TIMEOUT_MS - 10_000,
  );
}

/** Each of the demo's processes names its folder in its arguments or its environment. */
async function processesOfDemo() {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const read = (pid: string, file: string) => readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');
  const texts = await Promise.all(pids.map(async (pid) => (await read(pid, 'cmdline')) + (await read(pid, 'environ'))));
  return pids.filter((_, index) => texts[index]!.includes(temp));
}

async function expectNothingLeft() {
  expect(await processesOfDemo()).toEqual([]);
  expect(await readdir(temp)).toEqual(['kubeconfig']);
  expect(await readFile(join(temp, 'kubeconfig'), 'utf8')).toBe(NOT_A_KUBECONFIG);
}

test(
  'the demo updates five nodes, keeps running with --keep, and leaves nothing after Ctrl-C',
  async () => {
    const run = demo('--keep');
    await run.untilPrinted('Try these in another terminal');
    expect(run.output()).toContain('All 5 nodes went from 1.20.0 to 1.21.0, with one reboot each.');
    expect(run.output()).toMatch(/^\d\d:\d\d:\d\d {2}node-\d {2}Rebooting/m);
    expect(run.output()).not.toContain('\x1b');
    expect((await processesOfDemo()).length).toBeGreaterThan(10);

    run.child.kill('SIGINT');
    expect(await run.exited).toBe(0);
    expect(run.output()).toContain('saw no promise broken');
    await expectNothingLeft();
  },
  TIMEOUT_MS,
);

test(
  'a bad release is halted and rolled back',
  async () => {
    const run = demo('--bad-release');
    const code = await run.exited;
    expect(run.output()).toMatch(
      /Halted: 1\.21\.0.*1\.21\.0 was halted after (1 node|2 nodes), which went back to 1\.20\.0/s,
    );
    expect(code).toBe(0);
    await expectNothingLeft();
  },
  TIMEOUT_MS,
);

test(
  'Ctrl-C before the end is not a success, and leaves nothing',
  async () => {
    const run = demo();
    await run.untilPrinted('Installing the operator');
    run.child.kill('SIGINT');
    expect(await run.exited).toBe(130);
    await expectNothingLeft();
  },
  TIMEOUT_MS,
);
