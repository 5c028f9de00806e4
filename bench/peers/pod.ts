import { chmod, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { shellQuote } from '@brupop/sandbox/files';
import type { Launch, PodContext } from '@brupop/sandbox/kubelet/runtime';
import { build } from 'esbuild';

export async function installApiclient(scratch: string): Promise<void> {
  const outfile = join(scratch, 'bin/apiclient');
  const entryPoints = [join(import.meta.dirname, 'apiclient.ts')];
  await build({
    entryPoints,
    outfile,
    bundle: true,
    platform: 'node',
    format: 'cjs',
    banner: { js: `#!${process.execPath}` },
  });
  await chmod(outfile, 0o755);
}

export interface PeerProcess {
  argv: string[];
  /** What /etc/hosts says. There is no other DNS. */
  hosts?: Record<string, string>;
  /** With a process namespace of its own, it cannot reach into the machine's first process. */
  ownProcesses?: boolean;
}

/** A peer reads fixed paths, so it gets a private /etc, /run and /dev, with its pod's volumes in their real places. */
export async function inPod(context: PodContext, launch: Launch, scratch: string, peer: PeerProcess): Promise<Launch> {
  const dir = join(scratch, context.pod.metadata.uid);
  await mkdir(dir, { recursive: true });
  await writeFile(
    join(dir, 'hosts'),
    Object.entries(peer.hosts ?? {})
      .map(([name, address]) => `${address} ${name}\n`)
      .join(''),
  );
  const volumes = [...launch.mounts].filter(([path]) => /^\/(etc|var\/run\/secrets)\//.test(path));
  const script = [
    'mount -t tmpfs none /run',
    'mkdir /run/dev',
    'mount --rbind /dev /run/dev',
    'mount -t tmpfs none /dev',
    'ln -s /run/dev/null /run/dev/urandom /run/dev/random /dev',
    'mount -t tmpfs none /etc',
    `cp ${shellQuote(join(dir, 'hosts'))} /etc/hosts`,
    'echo "hosts: files" > /etc/nsswitch.conf',
    ...volumes.flatMap(([path, source]) => [
      `mkdir -p ${shellQuote(path)}`,
      `mount --bind ${shellQuote(source)} ${shellQuote(path)}`,
    ]),
    `exec ${peer.argv.map(shellQuote).join(' ')}`,
  ];
  const namespaces = peer.ownProcesses ? ['--mount', '--pid', '--kill-child', '--mount-proc'] : ['--mount'];
  const env = {
    ...launch.env,
    PATH: `${join(scratch, 'bin')}:/usr/bin:/bin`,
    SIMULATED_HOST_SOCKET: context.hostSocket,
  };
  return { ...launch, env, argv: ['/usr/bin/unshare', ...namespaces, 'sh', '-ec', script.join('\n')] };
}
