import { existsSync, readFileSync } from 'node:fs';
import { mkdir, readdir, readFile, rmdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { retry } from '@brupop/runtime/retry';

const ROOT = '/sys/fs/cgroup';

export const UNIFIED = existsSync(join(ROOT, 'cgroup.controllers'));

export interface Hierarchy {
  /** Its folder under /sys/fs/cgroup. */
  folder: string;
  /** The arguments that mount it again. */
  mount: string;
  /** Where a node's cgroup goes. */
  parent: string;
}

export function hierarchies(): Hierarchy[] {
  // With cgroup v2 alone, a cgroup that has processes cannot hand controllers down, so ours will not do as a parent.
  if (UNIFIED) return [{ folder: '', mount: '-t cgroup2', parent: ROOT }];
  return readFileSync('/proc/self/cgroup', 'utf8')
    .trim()
    .split('\n')
    .map((line) => {
      const [, controllers = '', path = ''] = line.split(':');
      const folder = controllers.replace('name=', '') || 'unified';
      const options = controllers.startsWith('name=') ? `none,${controllers}` : controllers;
      return {
        folder,
        mount: controllers ? `-t cgroup -o ${options}` : '-t cgroup2',
        parent: join(ROOT, folder, path),
      };
    });
}

export async function createCgroups(name: string) {
  const paths = hierarchies().map(({ parent }) => join(parent, name));
  for (const path of paths) {
    await mkdir(path);
    for (const file of UNIFIED ? [] : ['cpuset.cpus', 'cpuset.mems']) {
      if (existsSync(join(path, file))) await writeFile(join(path, file), await readFile(join(dirname(path), file)));
    }
  }
  return paths;
}

async function removeTree(path: string) {
  for (const entry of await readdir(path, { withFileTypes: true })) {
    if (entry.isDirectory()) await removeTree(join(path, entry.name));
  }
  await rmdir(path);
}

/** Removes each cgroup whose name begins with `prefix`, once the kernel has finished with its killed processes. */
export async function removeCgroups(prefix: string) {
  for (const { parent } of hierarchies()) {
    const ours = (await readdir(parent)).filter((name) => name.startsWith(prefix));
    for (const name of ours)
      await retry(() => removeTree(join(parent, name)), { retries: 60, firstMs: 20, maxMs: 500 });
  }
}
