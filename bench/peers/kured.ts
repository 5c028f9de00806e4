import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { INTERFACE_VERSION, Label } from '@brupop/models/names';
import { sleep } from '@brupop/runtime/clock';
import type { Host } from '@brupop/sandbox/host/host';
import type { Container } from '@brupop/sandbox/kubelet/container';
import type { PodContext } from '@brupop/sandbox/kubelet/runtime';
import type { Contender } from '../pace/contender.ts';
import { inPod, installApiclient } from './pod.ts';

const NAME = 'kured';
const NAMESPACE = 'kube-system';
/** kured does nothing for up to this long after it starts. A cluster that has it installed is past that. */
const WARM_UP_MS = 90_000;

const OBJECTS = [
  { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: NAME, namespace: NAMESPACE } },
  {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRoleBinding',
    metadata: { name: NAME },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', name: NAME, namespace: NAMESPACE }],
  },
  {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name: NAME, namespace: NAMESPACE },
    spec: {
      selector: { matchLabels: { app: NAME } },
      template: {
        metadata: { labels: { app: NAME } },
        spec: {
          serviceAccountName: NAME,
          nodeSelector: { [Label.interfaceVersion]: INTERFACE_VERSION },
          containers: [{ name: NAME, image: NAME }],
        },
      },
    },
  },
];

/** kured only reboots. This is the kindest installer it could have: every host downloads at once, at no cost. */
async function install(host: Host, sentinel: string): Promise<void> {
  for (const action of ['refresh-updates', 'prepare-update', 'activate-update']) {
    host.handle('POST', `/actions/${action}`, '');
    while (isLocked(host)) await sleep(5);
  }
  writeFileSync(sentinel, '');
  host.once('down', () => rmSync(sentinel));
}

function isLocked(host: Host): boolean {
  const reply = host.handle('GET', '/updates/status', '');
  return typeof reply === 'object' && reply.status === 423;
}

/** `dir` holds the program `kured`. */
export function kured(dir: string, scratch: string): Contender {
  const sentinelOf = (host: Host): string => join(scratch, `${host.name}.reboot-required`);

  async function start(context: PodContext): Promise<Container> {
    const flags = {
      'node-id': context.host.name,
      period: '1s',
      'prefer-no-schedule-taint': 'kured/pending',
      'reboot-sentinel': sentinelOf(context.host),
      'reboot-command': `${join(scratch, 'bin/apiclient')} raw -u /actions/reboot -m POST`,
      'metrics-host': context.address,
    };
    const argv = [join(dir, NAME), ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`)];
    return context.spawn(await inPod(context, await context.prepare(), scratch, { argv, ownProcesses: true }));
  }

  return {
    runner: (context) => (context.pod.metadata.labels?.app === NAME ? start(context) : undefined),
    async install(sandbox) {
      await installApiclient(scratch);
      await sandbox.apply(OBJECTS);
    },
    async release(sandbox, version) {
      await sleep(WARM_UP_MS, sandbox.signal);
      sandbox.release(version);
      for (const { host } of sandbox.kubelets.nodes.values()) void install(host, sentinelOf(host));
    },
  };
}
