import type { V1PodDisruptionBudgetSpec, V1PodSpec } from '@kubernetes/client-node';
import type { Json } from '@brupop/kube/wire';
import { PodAnnotation } from '@brupop/sandbox/kubelet/annotations';

export interface PodOptions extends Partial<Record<keyof typeof PodAnnotation, string>> {
  namespace?: string;
  /** Run only on these nodes. */
  nodes?: string[];
  /** Run on this node if it can; after an eviction, anywhere. */
  prefer?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** Merged into the pod spec. */
  spec?: Partial<Json<V1PodSpec>>;
}

export interface WorkloadOptions extends PodOptions {
  kind?: 'Deployment' | 'StatefulSet' | 'DaemonSet';
  /** For a DaemonSet: how many pods `deploy` waits for, if not one on each node. */
  replicas?: number;
  /** Adds a PodDisruptionBudget of the same name. */
  budget?: Omit<V1PodDisruptionBudgetSpec, 'selector'>;
}

function onNodes(values: string[]) {
  return { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values }] };
}

function podTemplate(name: string, options: PodOptions) {
  const { nodes, prefer, labels, annotations, spec } = options;
  const behaviour = Object.entries(PodAnnotation).map(
    ([key, annotation]) => [annotation, options[key as keyof typeof PodAnnotation]] as const,
  );
  const nodeAffinity = {
    requiredDuringSchedulingIgnoredDuringExecution: nodes && { nodeSelectorTerms: [onNodes(nodes)] },
    preferredDuringSchedulingIgnoredDuringExecution: prefer && [{ weight: 100, preference: onNodes([prefer]) }],
  };
  return {
    metadata: { labels: { app: name, ...labels }, annotations: { ...Object.fromEntries(behaviour), ...annotations } },
    spec: {
      containers: [{ name: 'main', image: 'registry.example/app:1' }],
      affinity: (nodes ?? prefer) && { nodeAffinity },
      ...spec,
    },
  };
}

/** A workload whose pods are labelled `app: name`, and its PodDisruptionBudget if it has one. */
export function workload(name: string, options: WorkloadOptions = {}): object[] {
  const { kind = 'Deployment', namespace = 'default', replicas = 1, budget } = options;
  const metadata = { name, namespace };
  const selector = { matchLabels: { app: name } };
  const particulars = {
    Deployment: { replicas },
    StatefulSet: { replicas, serviceName: name, podManagementPolicy: 'Parallel' },
    DaemonSet: {},
  };
  return [
    {
      apiVersion: 'apps/v1',
      kind,
      metadata,
      spec: { ...particulars[kind], selector, template: podTemplate(name, options) },
    },
    ...(budget
      ? [{ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata, spec: { ...budget, selector } }]
      : []),
  ];
}

/** A pod that no controller would recreate. */
export function barePod(name: string, options: PodOptions = {}): object {
  const { metadata, spec } = podTemplate(name, options);
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace: options.namespace ?? 'default', ...metadata },
    spec,
  };
}
