import type { Stored } from '@brupop/kube/wire';
import { Marks } from '@brupop/models/marks';
import { Annotation, FieldManager } from '@brupop/models/names';
import type { V1Node } from '@kubernetes/client-node';
import type { NodeView } from './fleet.ts';
import { intern } from './intern.ts';
import { parseJson } from './json.ts';
import { sumOfResources } from './quantity.ts';

export type WireNode = Stored<V1Node>;

const KEPT_ANNOTATIONS = [
  Annotation.marks,
  Annotation.doNotDisrupt,
  Annotation.priority,
  Annotation.karpenterDoNotDisrupt,
  Annotation.autoscalerScaleDownDisabled,
];

/** Strict enough to leave out EKS Auto Mode, whose name begins the same way. */
const OS_IMAGE = /^Bottlerocket OS (\d+\.\d+\.\d+\S*) \((.+)\)$/;

export function nodeView({ metadata, spec = {}, status = {} }: WireNode): NodeView {
  const annotations: Record<string, string> = {};
  for (const key of KEPT_ANNOTATIONS) {
    const value = metadata.annotations?.[key];
    if (value !== undefined) annotations[key] = value;
  }
  const [, version, variant = 'unknown'] = OS_IMAGE.exec(status.nodeInfo?.osImage ?? '') ?? [];
  const ready = status.conditions?.find(({ type }) => type === 'Ready');
  const createdAt = Date.parse(metadata.creationTimestamp ?? '');
  return {
    name: metadata.name,
    uid: metadata.uid,
    resourceVersion: metadata.resourceVersion,
    createdAt,
    deleting: metadata.deletionTimestamp !== undefined,
    labels: metadata.labels ?? {},
    annotations,
    marks: parseJson(Marks, annotations[Annotation.marks]),
    providerId: spec.providerID,
    unschedulable: spec.unschedulable === true,
    cordonedByOther: spec.unschedulable === true && isCordonManagedByOther(metadata),
    taints: spec.taints ?? [],
    ready: ready?.status === 'True',
    readySince: Date.parse(ready?.lastTransitionTime ?? '') || createdAt,
    bootId: status.nodeInfo?.bootID ?? '',
    version,
    kind: `${variant}/${status.nodeInfo?.architecture ?? 'unknown'}`,
    allocatable: intern(sumOfResources([status.allocatable])),
  };
}

function isCordonManagedByOther({ managedFields = [] }: WireNode['metadata']): boolean {
  return managedFields.some(({ manager, fieldsV1 }) => {
    const spec = (fieldsV1 as Record<string, object | undefined> | undefined)?.['f:spec'];
    return manager !== FieldManager.controller && spec !== undefined && 'f:unschedulable' in spec;
  });
}
