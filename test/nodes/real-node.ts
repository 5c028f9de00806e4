import { existsSync } from 'node:fs';
import { chmod, chown, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sleep } from '@brupop/runtime/clock';
import { Host } from '@brupop/sandbox/host/host';
import type { Repository } from '@brupop/sandbox/host/repository';
import { type HostServer, serveHost } from '@brupop/sandbox/host/server';
import type { Processes, RunningProcess } from '@brupop/sandbox/system/processes';
import { createCgroups, removeCgroups } from './cgroups.ts';
import { plugIn } from './network.ts';
import { type NodeSetup, writeNodeFiles } from './node-files.ts';

const API_GROUP = 274;

/** A real kubelet, kube-proxy and containerd in namespaces of their own, which die and start with a simulated host. */
export class RealNode {
  readonly host: Host;
  readonly #setup: NodeSetup;
  readonly #processes: Processes;
  readonly #cgroup: string;
  #server: HostServer | undefined;
  #init: RunningProcess | undefined;
  #boots = 0;
  /** Boots and shutdowns, in order. */
  power = Promise.resolve();

  constructor(setup: NodeSetup, processes: Processes, repository: Repository, version: string, cgroupPrefix: string) {
    this.#setup = setup;
    this.#processes = processes;
    this.#cgroup = `${cgroupPrefix}-${setup.name}`;
    this.host = new Host({ name: setup.name, version, repository, durations: { download: 500, reboot: 500 } });
  }

  async start() {
    await writeNodeFiles(this.#setup);
    const socket = join(this.#setup.dir, 'api.sock');
    this.#server = await serveHost(this.host, socket);
    await chown(socket, 0, API_GROUP);
    await chmod(socket, 0o660);
    this.host.on('down', () => this.#init?.signal('SIGKILL'));
    this.host.on('boot', () => void (this.power = this.power.then(() => this.#boot())));
    await this.#boot();
  }

  async stop() {
    await this.#server?.close();
  }

  /** What the containers of pods whose name begins with `prefix` have written, in every boot. */
  async logs(prefix: string) {
    const root = join(this.#setup.dir, 'log/pods');
    const files = existsSync(root) ? await readdir(root, { recursive: true }) : [];
    const wanted = files.filter((file) => file.includes(`_${prefix}`) && file.endsWith('.log'));
    return (await Promise.all(wanted.map((file) => readFile(join(root, file), 'utf8').catch(() => '')))).join('');
  }

  async #boot() {
    const { dir, index } = this.#setup;
    await this.#init?.exited;
    await removeCgroups(this.#cgroup);
    await rm(join(dir, 'booted'), { force: true });
    await writeFile(join(dir, 'boot_id'), `${this.host.bootId}\n`);
    await writeFile(join(dir, 'os-release'), `PRETTY_NAME="${this.host.osImage}"\n`);
    const joins = (await createCgroups(this.#cgroup)).map((path) => `echo $$ > ${path}/cgroup.procs`);
    const unshare = `exec unshare -m -n -p -u -i -C --kill-child --mount-proc sh ${dir}/init.sh`;
    const init = this.#processes.start({
      command: '/bin/sh',
      args: ['-ec', [...joins, unshare].join('\n')],
      env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' },
      logFile: join(dir, 'console.log'),
    });
    this.#init = init;
    while (!existsSync(join(dir, 'booted'))) {
      if (await Promise.race([init.exited, sleep(20)]))
        throw new Error(await readFile(join(dir, 'console.log'), 'utf8'));
    }
    await plugIn(index, ++this.#boots, init.pid!);
  }
}
