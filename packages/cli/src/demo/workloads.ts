import { PodAnnotation } from '@brupop/sandbox/kubelet/annotations';

export const WEB_REPLICAS = 5;

function app(kind: string, name: string, extra: object = {}): object {
  const labels = { app: name };
  const annotations = { [PodAnnotation.start]: '500ms', [PodAnnotation.stop]: '700ms' };
  const containers = [{ name, image: `registry.example/${name}:1` }];
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name, namespace: 'default' },
    spec: {
      ...extra,
      selector: { matchLabels: labels },
      template: { metadata: { labels, annotations }, spec: { containers } },
    },
  };
}

/** A service that may lose one pod at a time, and a DaemonSet, whose pods are the first to meet a new release. */
export const WORKLOADS: object[] = [
  app('Deployment', 'web', { replicas: WEB_REPLICAS }),
  app('DaemonSet', 'log-shipper'),
  {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: 'web', namespace: 'default' },
    spec: { maxUnavailable: 1, selector: { matchLabels: { app: 'web' } } },
  },
];
