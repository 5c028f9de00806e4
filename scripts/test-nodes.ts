import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { cp, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { removeCgroups } from '../test/nodes/cgroups.ts';
import { nodePrograms } from '../test/nodes/programs.ts';
import { run } from '../test/nodes/run.ts';

const DEBIAN_PACKAGES = {
  containerd: '/usr/bin/containerd',
  'containernetworking-plugins': '/usr/lib/cni/bridge',
  iptables: '/usr/sbin/iptables',
  iproute2: '/usr/bin/ip',
  buildah: '/usr/bin/buildah',
  'busybox-static': '/bin/busybox',
};

/** The image is built with no network, from a cache that an `npm ci` of the same lock file has filled. */
async function fillNpmCache(dir: string, cache: string): Promise<void> {
  const manifests = (await readdir('packages')).map((name) => `packages/${name}/package.json`);
  for (const file of ['package.json', 'package-lock.json', '.npmrc', ...manifests]) await cp(file, join(dir, file));
  await run('npm', ['ci', '--ignore-scripts', '--prefer-offline', '--cache', cache], { cwd: dir });
  await rm(dir, { recursive: true });
}

const missing = Object.entries(DEBIAN_PACKAGES).flatMap(([name, file]) => (existsSync(file) ? [] : name));
if (process.getuid?.() !== 0 || missing.length > 0) {
  console.error(missing.length > 0 ? `First run: apt-get install ${missing.join(' ')}` : 'Real kubelets need root.');
  process.exit(1);
}

await nodePrograms(console.log);
const dir = await mkdtemp(join(tmpdir(), 'brupop-nodes-'));
try {
  const npmCache = resolve('node_modules/.cache/image-npm');
  await fillNpmCache(join(dir, 'install'), npmCache);
  // Its own network has no route out, and the end of its first process ends every other.
  const isolated = ['--net', '--mount', '--pid', '--kill-child', '--mount-proc'];
  const jest = ['npm', 'run', '--silent', 'jest', '--', '--selectProjects', 'nodes', '--verbose'];
  const env = { ...process.env, BRUPOP_NODES_DIR: dir, BRUPOP_NPM_CACHE: npmCache };
  const test = spawn('unshare', [...isolated, ...jest], { stdio: 'inherit', env });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => test.kill('SIGKILL'));
  const [code] = (await once(test, 'exit')) as [number | null];
  process.exitCode = code ?? 1;
} finally {
  await removeCgroups(basename(dir));
  if (process.env.BRUPOP_KEEP) console.log(`The logs are in ${dir}.`);
  else await rm(dir, { recursive: true, force: true, maxRetries: 5 });
}
