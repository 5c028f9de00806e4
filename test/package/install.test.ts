import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { access } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { retry } from '@brupop/runtime/retry';
import { type CommandOptions, runCommand } from '@brupop/sandbox/system/command';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';

const LONG_MS = 900_000;
const scratch = mkdtempSync(join(tmpdir(), 'brupop-package-'));
const source = join(scratch, 'source');

async function run(program: string, args: string[], options: CommandOptions = {}) {
  const { code, stdout, stderr } = await runCommand(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

// A repository of the files as they are now, so that uncommitted work is tested and this checkout's dist is left alone.
beforeAll(async () => {
  const files = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of files.split('\0').filter(existsSync)) cpSync(file, join(source, file));
  const git = (...args: string[]) =>
    run('git', ['-c', 'user.name=test', '-c', 'user.email=', ...args], { cwd: source });
  await git('init');
  await git('add', '.');
  await git('commit', '--no-gpg-sign', '--message', 'Snapshot');
});

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

async function tarball() {
  await run('npm', ['ci', '--prefer-offline', '--no-audit'], { cwd: source });
  await run('npm', ['pack', '--pack-destination', scratch], { cwd: source });
  // So that the installed package cannot lean on what it was built from.
  for (const folder of ['node_modules', 'dist']) rmSync(join(source, folder), { recursive: true });
  return join(
    scratch,
    readdirSync(scratch).find((name) => name.endsWith('.tgz'))!,
  );
}

describe.each([
  ['pack', tarball],
  ['git', () => Promise.resolve(`git+file://${source}`)],
])('the package installed from %s', (name, spec) => {
  const cwd = join(scratch, name);
  const bin = join(cwd, 'node_modules', '.bin');
  const env = { ...process.env, PATH: `${bin}${delimiter}${process.env.PATH!}`, KUBECONFIG: '/dev/null' };
  const brupop = (...args: string[]) => run(join(bin, 'brupop'), args, { cwd, env });

  beforeAll(async () => {
    mkdirSync(cwd);
    writeFileSync(join(cwd, 'package.json'), '{}');
    await run('npm', ['install', '--prefer-offline', '--no-audit', await spec()], { cwd });
  }, LONG_MS);

  it('prints the manifest', async () => {
    const manifest = await brupop('manifests', '--image', 'registry.example/brupop:1');
    expect(manifest.match(/image: .*/g)).toEqual(Array(3).fill('image: registry.example/brupop:1'));
  });

  it('runs the demo to its end', async () => expect(await brupop('demo')).toMatch(/5 nodes/), LONG_MS);

  it(
    'runs a sandbox, and is a plugin of its kubectl',
    async () => {
      const dir = join(cwd, 'sandbox');
      const sandbox = spawn(join(bin, 'brupop'), ['sandbox', 'up', '--dir', dir, '--nodes', '1'], {
        cwd,
        env,
        stdio: ['ignore', 'ignore', 'inherit'],
      });
      const exit = once(sandbox, 'exit');
      try {
        await retry(() => access(join(dir, 'ready')), { maxMs: 200, shouldRetry: () => sandbox.exitCode === null });
        await brupop('sandbox', 'release', '1.21.0', '--dir', dir);
        const plugin = (...args: string[]) =>
          run(join(dir, 'bin', 'kubectl'), ['brupop', ...args], {
            cwd,
            env: { ...env, KUBECONFIG: join(dir, 'kubeconfig') },
          });
        await plugin('wait', '--version', '1.21.0', '--timeout', '5m');
        expect(await plugin('status')).toContain('1.21.0');
      } finally {
        sandbox.kill('SIGTERM');
        await exit;
      }
    },
    LONG_MS,
  );
});
