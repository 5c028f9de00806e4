import type { Stored } from '@brupop/kube/wire';
import { Annotation, SCHEMA_REVISION } from '@brupop/models/names';
import type { Policy } from '@brupop/models/policy';
import type { Metadata } from '@brupop/models/primitives';
import type { Shadow } from '@brupop/models/shadow';
import type { V1Job, V1PodDisruptionBudget, V1VolumeAttachment } from '@kubernetes/client-node';
import type { AttachmentView, BudgetView, JobView } from './fleet.ts';
import { intern } from './intern.ts';

/** Without managed fields, and of the annotations only `kept`. */
function lean(metadata: Metadata, kept: string): Metadata {
  const { name, namespace, uid, resourceVersion, generation, ownerReferences } = metadata;
  const value = metadata.annotations?.[kept];
  return {
    name,
    namespace,
    uid,
    resourceVersion,
    generation,
    ownerReferences,
    annotations: value === undefined ? undefined : { [kept]: value },
  };
}

export function shadowView({ metadata, spec, status }: Shadow): Shadow {
  const host = status?.host;
  const shared = host?.offered ? { ...status, host: { ...host, offered: intern(host.offered) } } : status;
  return { metadata: lean(metadata, Annotation.retry), spec, status: shared };
}

export function policyView({ metadata, spec, status }: Policy): Policy {
  return { metadata: lean(metadata, Annotation.paused), spec, status };
}

export function budgetView({ metadata, spec, status }: Stored<V1PodDisruptionBudget>): BudgetView {
  const { disruptionsAllowed = 0, currentHealthy = 0, desiredHealthy = 0 } = status ?? {};
  return {
    namespace: metadata.namespace ?? '',
    name: metadata.name,
    resourceVersion: metadata.resourceVersion,
    selector: spec?.selector,
    disruptionsAllowed,
    evictsUnready:
      spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow' || (desiredHealthy > 0 && currentHealthy >= desiredHealthy),
  };
}

export function attachmentView({ metadata, spec }: Stored<V1VolumeAttachment>): AttachmentView {
  return {
    name: metadata.name,
    resourceVersion: metadata.resourceVersion,
    node: spec.nodeName,
    volume: spec.source.persistentVolumeName,
  };
}

export function jobView({ metadata, status }: Stored<V1Job>): JobView {
  const end = status?.conditions?.find(
    ({ type, status }) => ['Complete', 'Failed'].includes(type) && status === 'True',
  );
  return {
    namespace: metadata.namespace ?? '',
    name: metadata.name,
    resourceVersion: metadata.resourceVersion,
    state: end ? (end.type === 'Complete' ? 'Succeeded' : 'Failed') : 'Running',
    message: end?.message,
  };
}

export function crdRevision({ metadata }: { metadata: Metadata }): number {
  return Number(metadata.annotations?.[Annotation.schemaRevision]) || 0;
}

/** `revision` is undefined for a CRD that is not installed. */
export function explainOutdatedCrd(name: string, revision: number | undefined): string | undefined {
  if (revision !== undefined && revision >= SCHEMA_REVISION) return undefined;
  return `The CRD ${name} is ${revision === undefined ? 'not installed' : 'older than the controller'}.`;
}
