import type { NodeView, PodView } from '@brupop/controller/fleet/fleet';
import { PLAIN_NODE, PLAIN_POD } from '../support/views.ts';
import type { Stage } from './stage.ts';
import { EPOCH } from './timeline.ts';

export const NAMESPACE = 'apps';
/** Not labelled for updates. It hosts the operator, and the pods that fit nowhere else. */
export const SPARE_NODE = 'spare';

export function addNode({ cluster }: Stage, name: string, fields: Partial<NodeView> = {}): void {
  const node: NodeView = {
    name,
    uid: cluster.newUid(),
    resourceVersion: '',
    createdAt: EPOCH - 86_400_000,
    ...PLAIN_NODE,
    labels: {},
    readySince: EPOCH - 86_400_000,
    bootId: `${name}-boot`,
    allocatable: { cpuMillis: 4000, memoryBytes: 2 ** 33 },
    ...fields,
  };
  cluster.put('node', name, node, 'kubernetes');
}

/** Returns its UID. */
export function addPod({ cluster, timeline }: Stage, name: string, node: string, fields: Partial<PodView>): string {
  const uid = cluster.newUid();
  const pod: PodView = {
    namespace: NAMESPACE,
    name: `${name}-${uid.replaceAll('u', '')}`,
    uid,
    resourceVersion: '',
    node,
    createdAt: timeline.now(),
    labels: { app: name },
    ...PLAIN_POD,
    readySince: timeline.now(),
    container: uid,
    requests: { cpuMillis: 10, memoryBytes: 2 ** 20 },
    ...fields,
  };
  cluster.put('pod', uid, pod, 'kubernetes');
  return uid;
}

export function isWorkload(pod: PodView): boolean {
  return pod.owner?.kind === 'ReplicaSet' && pod.component === undefined;
}
