import { GROUP } from '@brupop/models/names';
import { SHADOW_KIND } from '@brupop/models/shadow';

export interface Resource {
  apiVersion: string;
  kind: string;
  plural: string;
}

function resource(apiVersion: string, kind: string, plural = `${kind.toLowerCase()}s`): Resource {
  return { apiVersion, kind, plural };
}

export const Resources = {
  configMaps: resource('v1', 'ConfigMap'),
  events: resource('v1', 'Event'),
  namespaces: resource('v1', 'Namespace'),
  nodes: resource('v1', 'Node'),
  pods: resource('v1', 'Pod'),
  secrets: resource('v1', 'Secret'),
  serviceAccounts: resource('v1', 'ServiceAccount'),
  services: resource('v1', 'Service'),
  controllerRevisions: resource('apps/v1', 'ControllerRevision'),
  daemonSets: resource('apps/v1', 'DaemonSet'),
  deployments: resource('apps/v1', 'Deployment'),
  replicaSets: resource('apps/v1', 'ReplicaSet'),
  statefulSets: resource('apps/v1', 'StatefulSet'),
  cronJobs: resource('batch/v1', 'CronJob'),
  jobs: resource('batch/v1', 'Job'),
  crds: resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition'),
  endpointSlices: resource('discovery.k8s.io/v1', 'EndpointSlice'),
  leases: resource('coordination.k8s.io/v1', 'Lease'),
  podDisruptionBudgets: resource('policy/v1', 'PodDisruptionBudget'),
  tokenReviews: resource('authentication.k8s.io/v1', 'TokenReview'),
  volumeAttachments: resource('storage.k8s.io/v1', 'VolumeAttachment'),
  policies: resource(`${GROUP}/v1`, 'BottlerocketUpdatePolicy', 'bottlerocketupdatepolicies'),
  shadows: resource(`${GROUP}/v2`, SHADOW_KIND),
} as const;

/** Without a namespace: a cluster-scoped resource, or all namespaces. */
export function collectionPath({ apiVersion, plural }: Resource, namespace?: string): string {
  const root = apiVersion.includes('/') ? '/apis' : '/api';
  const scope = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  return `${root}/${apiVersion}${scope}/${plural}`;
}

export function objectPath(of: Resource, name: string, namespace?: string, subresource?: string): string {
  const path = `${collectionPath(of, namespace)}/${encodeURIComponent(name)}`;
  return subresource === undefined ? path : `${path}/${subresource}`;
}
