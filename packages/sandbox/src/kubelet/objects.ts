import type { V1Container, V1Node, V1Pod, V1Service } from '@kubernetes/client-node';
import type { Json, Stored } from '@brupop/kube/wire';

export type ContainerSpec = Json<V1Container>;
export type Node = Stored<V1Node>;
export type Pod = Stored<V1Pod>;
export type Service = Stored<V1Service>;

export const PROGRAMS = ['agent', 'apiserver', 'controller'] as const;
export type Program = (typeof PROGRAMS)[number];

/** Which of the operator's programs a pod runs, if any. */
export function programOf(pod: Pod): Program | undefined {
  const { command = [], args = [] } = pod.spec?.containers[0] ?? {};
  return PROGRAMS.find((name) => [...command, ...args].includes(`/app/${name}.cjs`));
}

export function isReady({ status }: Pod | Node): boolean {
  return status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True') ?? false;
}

/** Kubernetes keeps whole seconds. */
export function timestamp(): string {
  return new Date().toISOString().replace(/\.\d+/, '');
}
