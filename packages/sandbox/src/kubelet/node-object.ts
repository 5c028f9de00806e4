import { createHash } from 'node:crypto';
import type { Host } from '../host/host.ts';

export const UPDATE_LABEL = 'bottlerocket.aws/updater-interface-version';
export const ZONE_LABEL = 'topology.kubernetes.io/zone';

export interface NodeFacts {
  host: Host;
  address: string;
  kubeletVersion: string;
  allocatable: Record<string, string>;
  /** Adds a list of images, which brings the object to the 10 kB of a real one. */
  fullSize: boolean;
}

export const DEFAULT_ALLOCATABLE = { cpu: '16', memory: '64Gi', 'ephemeral-storage': '100Gi', pods: '250' };

const PRESSURES = ['MemoryPressure', 'DiskPressure', 'PIDPressure'];

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

const IMAGES = Array.from({ length: 40 }, (_, index) => {
  const name = `registry.example/team/service-${index}`;
  return { names: [`${name}@sha256:${digest(name)}`, `${name}:1.${index}.0`], sizeBytes: 50_000_000 + index };
});

function architecture(host: Host): string {
  return host.arch === 'aarch64' ? 'arm64' : 'amd64';
}

/** The labels that a kubelet gives its own Node. */
export function kubeletLabels(host: Host): Record<string, string> {
  return { 'kubernetes.io/hostname': host.name, 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': architecture(host) };
}

export function providerId(host: Host, zone = 'zone-1'): string {
  return `aws:///${zone}/i-${digest(host.bootId).slice(0, 17)}`;
}

export function nodeStatus({ host, address, kubeletVersion, allocatable, fullSize }: NodeFacts, since: string): object {
  const times = { lastHeartbeatTime: since, lastTransitionTime: since };
  return {
    capacity: allocatable,
    allocatable,
    addresses: [
      { type: 'InternalIP', address },
      { type: 'Hostname', address: host.name },
    ],
    conditions: [
      ...PRESSURES.map((type) => ({ type, status: 'False', ...times })),
      { type: 'Ready', status: 'True', reason: 'KubeletReady', message: 'kubelet is posting ready status', ...times },
    ],
    nodeInfo: {
      architecture: architecture(host),
      bootID: host.bootId,
      containerRuntimeVersion: 'containerd://1.7.22+bottlerocket',
      kubeletVersion: `v${kubeletVersion}`,
      operatingSystem: 'linux',
      osImage: host.osImage,
    },
    images: fullSize ? IMAGES : undefined,
  };
}

/** What the node lifecycle controller writes once a kubelet has been silent for too long. */
export function lostNodeStatus(since: string): object {
  const unknown = { status: 'Unknown', reason: 'NodeStatusUnknown', message: 'Kubelet stopped posting node status.' };
  return { conditions: [...PRESSURES, 'Ready'].map((type) => ({ type, ...unknown, lastTransitionTime: since })) };
}
