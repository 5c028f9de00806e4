import { posix } from 'node:path';
import type { ContainerSpec, Pod, Service } from './objects.ts';
import { ContainerConfigError } from './container.ts';

export interface PodPlace {
  pod: Pod;
  podAddress: string;
  nodeAddress: string;
}

/** What the downward API gives for a `fieldPath`. */
export function fieldValue(fieldPath: string, { pod, podAddress, nodeAddress }: PodPlace): string {
  const [, map, key] = /^metadata\.(labels|annotations)\['(.+)'\]$/.exec(fieldPath) ?? [];
  if (key !== undefined) return pod.metadata[map as 'labels' | 'annotations']?.[key] ?? '';
  const fields: Record<string, string | undefined> = {
    'metadata.name': pod.metadata.name,
    'metadata.namespace': pod.metadata.namespace,
    'metadata.uid': pod.metadata.uid,
    'spec.nodeName': pod.spec?.nodeName,
    'spec.serviceAccountName': pod.spec?.serviceAccountName,
    'status.podIP': podAddress,
    'status.hostIP': nodeAddress,
  };
  const value = fields[fieldPath];
  if (value === undefined) throw new ContainerConfigError(`the sandbox does not simulate the field ${fieldPath}`);
  return value;
}

export function serviceLinks(services: Iterable<Service>, pod: Pod): Record<string, string> {
  const links: Record<string, string> = {};
  if (pod.spec?.enableServiceLinks === false) return links;
  for (const { metadata, spec } of services) {
    if (metadata.namespace !== pod.metadata.namespace || !spec?.clusterIP || spec.clusterIP === 'None') continue;
    const prefix = metadata.name.toUpperCase().replaceAll('-', '_');
    links[`${prefix}_SERVICE_HOST`] = spec.clusterIP;
    links[`${prefix}_SERVICE_PORT`] = String(spec.ports?.[0]?.port);
  }
  return links;
}

/** The container's own variables on top of `base`, with `$(NAME)` references filled in. */
export function containerEnv(
  spec: ContainerSpec,
  base: Record<string, string>,
  place: PodPlace,
): Record<string, string> {
  const env = { ...base };
  for (const { name, value = '', valueFrom } of spec.env ?? []) {
    if (valueFrom === undefined) env[name] = value.replace(/\$\((\w+)\)/g, (whole, key: string) => env[key] ?? whole);
    else if (valueFrom.fieldRef) env[name] = fieldValue(valueFrom.fieldRef.fieldPath, place);
    else throw new ContainerConfigError(`the sandbox simulates only fieldRef as a source, which ${name} does not use`);
  }
  return env;
}

/** Where a path inside the container lies on this machine. Anything that is not under a mount stays as it is. */
export function remapPath(value: string, mounts: ReadonlyMap<string, string>): string {
  if (!value.startsWith('/')) return value;
  const path = posix.normalize(value);
  const [mount] = [...mounts]
    .map(([inside, outside]) => ({ inside: inside.replace(/\/+$/, ''), outside }))
    .filter(({ inside }) => path === inside || path.startsWith(`${inside}/`))
    .sort((a, b) => b.inside.length - a.inside.length);
  return mount === undefined ? value : mount.outside + path.slice(mount.inside.length);
}
