import { cp, mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, normalize } from 'node:path';
import { run } from './run.ts';

export const OPERATOR_IMAGE = 'localhost/brupop:under-test';
export const PAUSE_IMAGE = 'localhost/pause:1';
const BASE_IMAGE = 'localhost/node-base:1';

/** Node.js with its libraries, npm and a shell: what the Dockerfile needs of its published base. */
async function writeBase(root: string, nodePrefix: string) {
  const node = join(nodePrefix, 'bin/node');
  const libraries = (await run('ldd', [node])).match(/\/\S+(?= \(0x)/g) ?? [];
  for (const file of [node, ...libraries, '/bin/busybox'].map((path) => normalize(path))) {
    const target = join(root, file.replace(nodePrefix, '/usr/local'));
    await mkdir(dirname(target), { recursive: true });
    await cp(file, target, { dereference: true });
  }
  await cp(join(nodePrefix, 'lib/node_modules/npm'), join(root, 'usr/local/lib/node_modules/npm'), { recursive: true });
  for (const folder of ['usr/bin', 'tmp', 'etc', 'root']) await mkdir(join(root, folder), { recursive: true });
  await symlink('../lib/node_modules/npm/bin/npm-cli.js', join(root, 'usr/local/bin/npm'));
  for (const applet of ['bin/sh', 'bin/sleep', 'usr/bin/env']) await symlink('/bin/busybox', join(root, applet));
  await writeFile(join(root, 'etc/passwd'), 'root:x:0:0::/root:/bin/sh\n');
  await writeFile(join(root, 'etc/group'), 'root:x:0:\n');
}

/** Builds the project's own Dockerfile with buildah, offline. Returns archives for containerd to import. */
export async function buildImages(dir: string, nodePrefix: string, npmCache: string) {
  const context = join(dir, 'base');
  await writeBase(join(context, 'root'), nodePrefix);
  const files = {
    [join(context, 'Base')]: 'FROM scratch\nCOPY root/ /\nENV PATH=/usr/local/bin:/usr/bin:/bin\n',
    [join(context, 'Pause')]:
      'FROM scratch\nCOPY root/bin/busybox /sleep\nUSER 65535\nENTRYPOINT ["/sleep", "2147483647"]\n',
    [join(dir, 'npmrc')]: `offline=true\ncache=/npm-cache\nregistry=${await run('npm', ['config', 'get', 'registry'])}`,
    [join(dir, 'containers.conf')]: `[network]\nnetwork_config_dir = "${join(dir, 'cni')}"\n`,
  };
  for (const [path, text] of Object.entries(files)) await writeFile(path, text);

  const store = ['--root', join(dir, 'store'), '--runroot', join(dir, 'run'), '--storage-driver', 'overlay'];
  const env = { PATH: process.env.PATH, HOME: dir, CONTAINERS_CONF: join(dir, 'containers.conf') };
  const buildah = (...args: string[]) => run('buildah', [...store, ...args], { env });
  const build = (tag: string, ...args: string[]) =>
    buildah('bud', '--isolation', 'chroot', '--pull-never', '-t', tag, ...args);

  await build(BASE_IMAGE, '-f', join(context, 'Base'), context);
  await build(PAUSE_IMAGE, '-f', join(context, 'Pause'), context);
  const offline = ['-v', `${npmCache}:/npm-cache`, '-v', `${join(dir, 'npmrc')}:/root/.npmrc:ro`];
  await build(OPERATOR_IMAGE, '--build-arg', `BASE=${BASE_IMAGE}`, ...offline, '.');

  const archives = [];
  for (const image of [PAUSE_IMAGE, OPERATOR_IMAGE]) {
    const archive = join(dir, `${archives.length}.tar`);
    await buildah('push', '--disable-compression', image, `oci-archive:${archive}:${image}`);
    archives.push(archive);
  }
  return archives;
}
