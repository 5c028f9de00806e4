import type { Json } from '@brupop/kube/wire';
import { GROUP, Label } from '@brupop/models/names';
import type { V1Container, V1Job, V1JobSpec, V1JobTemplateSpec } from '@kubernetes/client-node';
import type { HookRun } from '../plan/types.ts';

/** A Job that vanished before its result was seen would run again, so a template may only lengthen this. */
const MIN_KEEP_SECONDS = 3600;

function withFacts(container: Json<V1Container>, run: HookRun): Json<V1Container> {
  const facts = [
    { name: 'BRUPOP_HOOK', value: run.hook },
    { name: 'BRUPOP_NODE', value: run.node },
    { name: 'BRUPOP_FROM_VERSION', value: run.fromVersion },
    { name: 'BRUPOP_TO_VERSION', value: run.toVersion },
  ];
  const own = (container.env ?? []).filter(({ name }) => !facts.some((fact) => fact.name === name));
  // First, since a variable can only refer to those before it.
  return { ...container, env: [...facts, ...own] };
}

/** It has no owner: the CronJob's controller would prune it with the CronJob's history. */
export function hookJob(
  metadata: Json<V1JobTemplateSpec>['metadata'],
  spec: Json<V1JobSpec>,
  run: HookRun,
): Json<V1Job> {
  const pod = spec.template.spec;
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: {
      name: run.job,
      namespace: run.source.namespace,
      labels: { ...metadata?.labels, [Label.hook]: run.hook },
      annotations: { ...metadata?.annotations, [`${GROUP}/node`]: run.node },
    },
    spec: {
      ...spec,
      // An overdue Job must not run on beside the next node's.
      activeDeadlineSeconds: Math.min(spec.activeDeadlineSeconds ?? Infinity, Math.ceil(run.timeoutMs / 1000) || 1),
      ttlSecondsAfterFinished: Math.max(spec.ttlSecondsAfterFinished ?? 0, MIN_KEEP_SECONDS),
      template: {
        ...spec.template,
        spec: pod && {
          ...pod,
          containers: pod.containers.map((container) => withFacts(container, run)),
          initContainers: pod.initContainers?.map((container) => withFacts(container, run)),
        },
      },
    },
  };
}
