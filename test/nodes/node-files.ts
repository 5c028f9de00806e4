import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { INTERFACE_VERSION, Label } from '@brupop/models/names';
import { hierarchies, UNIFIED } from './cgroups.ts';
import { PAUSE_IMAGE } from './images.ts';
import { nodeAddress, POD_RANGE, podRange } from './network.ts';
import { run } from './run.ts';

const CNI_PLUGINS = '/usr/lib/cni';

/** The kubelet insists on these, and must not set the machine's own. */
const SYSCTLS = {
  'vm/overcommit_memory': 1,
  'vm/panic_on_oom': 0,
  'kernel/panic': 10,
  'kernel/panic_on_oops': 1,
  'kernel/keys/root_maxkeys': 1_000_000,
  'kernel/keys/root_maxbytes': 25_000_000,
};

export interface NodeSetup {
  index: number;
  name: string;
  dir: string;
  /** The indexes of all nodes. */
  peers: readonly number[];
  kubeconfig: string;
  kubeletBin: string;
  archives: readonly string[];
}

/** A pod would keep all of 127/8 to itself, and the Service range is in there. */
const LOOPBACK_PLUGIN = `#!/bin/sh -e
${CNI_PLUGINS}/loopback
[ "$CNI_COMMAND" = ADD ] || exit 0
nsenter --net="$CNI_NETNS" sh -ec '
  ip addr del 127.0.0.1/8 dev lo
  ip addr add 127.0.0.1/16 dev lo
  echo 1 > /proc/sys/net/ipv4/conf/all/route_localnet'
`;

function containerdConfig({ dir }: NodeSetup) {
  return `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "${PAUSE_IMAGE}"
  disable_apparmor = true
  restrict_oom_score_adj = true
  cni = { bin_dir = "${dir}/cni-bin", conf_dir = "${dir}/cni" }
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
  base_runtime_spec = "${dir}/runtime-spec.json"
`;
}

/** A container mounts a fresh /proc, which would show the machine's boot ID and not its node's. */
async function runtimeSpec({ dir }: NodeSetup) {
  const spec = JSON.parse(await run('ctr', ['oci', 'spec'])) as { process: object };
  const args = ['mount', '--bind', `${dir}/boot_id`, 'proc/sys/kernel/random/boot_id'];
  return {
    ...spec,
    process: { ...spec.process, rlimits: [] },
    hooks: { createContainer: [{ path: '/bin/busybox', args }] },
  };
}

/** PID 1 of the node. The socket that it mounts at /run/api.sock is the simulated host's, on a /run of its own. */
function initScript({ index, name, dir, peers, kubeconfig, kubeletBin, archives }: NodeSetup) {
  const cgroups = UNIFIED
    ? [
        'mount -t cgroup2 none /sys/fs/cgroup',
        'cd /sys/fs/cgroup',
        'mkdir init',
        'for pid in $(cat cgroup.procs); do echo $pid > init/cgroup.procs || true; done',
      ]
    : [
        'mount -t tmpfs none /sys/fs/cgroup',
        ...hierarchies().map(
          ({ folder, mount }) => `mkdir /sys/fs/cgroup/${folder}; mount ${mount} none /sys/fs/cgroup/${folder}`,
        ),
      ];
  const routes = peers
    .filter((peer) => peer !== index)
    .map((peer) => `ip route add ${podRange(peer)} via ${nodeAddress(peer)}`);
  return `set -e
mount -t tmpfs none /run
mount -t sysfs -o ro none /sys
${cgroups.join('\n')}
mount --bind /proc/sys/net /proc/sys/net
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
${Object.keys(SYSCTLS)
  .map((path, n) => `mount --bind ${dir}/sysctl-${n} /proc/sys/${path}`)
  .join('\n')}
mount --bind ${dir}/boot_id /proc/sys/kernel/random/boot_id
mount --bind ${dir}/os-release /etc/os-release
mount --bind /dev/null /dev/kmsg
[ ! -e /etc/resolv.conf ] || mount --bind /dev/null /etc/resolv.conf
touch /run/api.sock
mount --bind ${dir}/api.sock /run/api.sock
mount --bind ${dir}/lib /var/lib
mount --bind ${dir}/log /var/log
mount --make-rshared /
hostname ${name}

echo 1 > /proc/sys/net/ipv4/ip_forward
ip link set lo up
touch ${dir}/booted
until ip link set eth0 up 2> /dev/null; do sleep 0.05; done
ip addr add ${nodeAddress(index)}/24 dev eth0
${routes.join('\n')}

containerd --config ${dir}/containerd.toml &
${kubeletBin}/kube-proxy --config ${dir}/kube-proxy.json &
until ctr version > /dev/null 2>&1; do sleep 0.1; done
if [ ! -e /var/lib/imported ]; then
  for archive in ${archives.join(' ')}; do ctr -n k8s.io images import $archive; done
  touch /var/lib/imported
fi
${kubeletBin}/kubelet --config ${dir}/kubelet.json --kubeconfig ${kubeconfig} --node-ip ${nodeAddress(index)} \\
  --node-labels ${Label.interfaceVersion}=${INTERFACE_VERSION} &
wait
`;
}

export async function writeNodeFiles(setup: NodeSetup) {
  const { dir, index, kubeconfig } = setup;
  for (const folder of ['cni', 'cni-bin', 'lib', 'log']) await mkdir(join(dir, folder), { recursive: true });
  for (const plugin of ['bridge', 'host-local']) await symlink(join(CNI_PLUGINS, plugin), join(dir, 'cni-bin', plugin));

  const ipam = { type: 'host-local', dataDir: '/run/ipam', subnet: podRange(index) };
  const files = {
    ...Object.fromEntries(Object.values(SYSCTLS).map((value, n) => [`sysctl-${n}`, `${value}\n`])),
    'init.sh': initScript(setup),
    'containerd.toml': containerdConfig(setup),
    'runtime-spec.json': await runtimeSpec(setup),
    'cni-bin/loopback': LOOPBACK_PLUGIN,
    'cni/pods.conflist': {
      cniVersion: '0.4.0',
      name: 'pods',
      plugins: [{ type: 'bridge', isDefaultGateway: true, hairpinMode: true, ipam }],
    },
    'kube-proxy.json': {
      apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
      kind: 'KubeProxyConfiguration',
      clientConnection: { kubeconfig },
      mode: 'iptables',
      iptables: { masqueradeAll: true, localhostNodePorts: false, minSyncPeriod: '100ms' },
      clusterCIDR: POD_RANGE,
      oomScoreAdj: 0,
      conntrack: { maxPerCore: 0 },
    },
    'kubelet.json': {
      apiVersion: 'kubelet.config.k8s.io/v1beta1',
      kind: 'KubeletConfiguration',
      cgroupDriver: 'cgroupfs',
      failCgroupV1: false,
      failSwapOn: false,
      oomScoreAdj: 0,
      resolvConf: '',
      volumePluginDir: '/var/lib/kubelet/flex',
      imageGCHighThresholdPercent: 100,
      evictionHard: { 'memory.available': '100Mi' },
      nodeStatusUpdateFrequency: '2s',
    },
  };
  for (const [name, content] of Object.entries(files)) {
    await writeFile(join(dir, name), typeof content === 'string' ? content : JSON.stringify(content), { mode: 0o755 });
  }
}
