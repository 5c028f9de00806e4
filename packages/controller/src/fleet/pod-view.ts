import type { Json, Stored } from '@brupop/kube/wire';
import { parseDuration } from '@brupop/models/duration';
import { Annotation, Component, Label } from '@brupop/models/names';
import type { V1ContainerStateTerminated, V1ContainerStatus, V1Pod, V1Toleration } from '@kubernetes/client-node';
import { type PodView, STABLE_RUN_MS } from './fleet.ts';
import { intern } from './intern.ts';
import { sumOfResources } from './quantity.ts';

export type WirePod = Stored<V1Pod>;

export const UNFINISHED_PODS = 'status.phase!=Succeeded,status.phase!=Failed';

const CRITICAL_CLASSES = ['system-cluster-critical', 'system-node-critical'];
const COMPONENTS: readonly (string | undefined)[] = Object.values(Component);

/** `operatorNamespace` keeps a pod elsewhere from passing for one of ours. A finished pod has no view. */
export function podView(pod: WirePod, operatorNamespace: string): PodView | undefined {
  const { metadata, spec, status = {} } = pod;
  if (status.phase === 'Succeeded' || status.phase === 'Failed') return undefined;
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  const component = metadata.namespace === operatorNamespace ? metadata.labels?.[Label.component] : undefined;
  const ready = status.conditions?.find(({ type }) => type === 'Ready');
  const containers = [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])];
  const createdAt = Date.parse(metadata.creationTimestamp ?? '');
  return {
    namespace: metadata.namespace ?? '',
    name: metadata.name,
    uid: metadata.uid,
    resourceVersion: metadata.resourceVersion,
    node: spec?.nodeName ?? '',
    createdAt,
    labels: intern(metadata.labels ?? {}),
    owner: owner && intern({ kind: owner.kind, name: owner.name, uid: owner.uid }),
    component: COMPONENTS.includes(component) ? component : undefined,
    phase: status.phase ?? 'Pending',
    ready: ready?.status === 'True',
    readySince: Date.parse(ready?.lastTransitionTime ?? '') || createdAt,
    terminating: metadata.deletionTimestamp !== undefined,
    unschedulable: status.conditions?.some((it) => it.type === 'PodScheduled' && it.status === 'False') ?? false,
    mirror: metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined,
    critical: CRITICAL_CLASSES.includes(spec?.priorityClassName ?? ''),
    toleratesCordon: spec?.tolerations?.some(toleratesCordon) ?? false,
    doNotDisrupt: protectionOf(pod),
    crashing: containers.some(isCrashing),
    crashedAt: Math.max(0, ...containers.map(({ lastState }) => crashTime(lastState?.terminated) ?? 0)) || undefined,
    restarts: Math.max(0, ...containers.map(({ restartCount }) => restartCount)),
    // Only a DaemonSet's pod outlives a reboot, and the IDs of all the others would add up.
    container: (owner?.kind === 'DaemonSet' ? containers[0]?.containerID : undefined) ?? '',
    claims: spec?.volumes?.filter((volume) => volume.persistentVolumeClaim ?? volume.ephemeral).length ?? 0,
    requests: intern(sumOfResources(spec?.containers.map(({ resources }) => resources?.requests) ?? [])),
  };
}

function toleratesCordon({ key, effect }: Json<V1Toleration>): boolean {
  return (!key || key === 'node.kubernetes.io/unschedulable') && (!effect || effect === 'NoSchedule');
}

/** Anything but "false" protects. As in Karpenter, a duration protects for that long after the pod's start. */
function protectionOf({ metadata, status }: WirePod): PodView['doNotDisrupt'] {
  for (const annotation of [Annotation.doNotDisrupt, Annotation.karpenterDoNotDisrupt]) {
    const value = metadata.annotations?.[annotation]?.trim().toLowerCase();
    if (value === undefined || value === 'false') continue;
    const duration = parseDuration(value);
    const started = status?.startTime;
    return { annotation, until: duration && started ? Date.parse(started) + duration : undefined };
  }
  return undefined;
}

/** A container that a reboot ended has the reason `Unknown`. */
function crashTime(exit: Json<V1ContainerStateTerminated> | undefined): number | undefined {
  if (!exit || exit.exitCode === 0 || exit.reason === 'Unknown') return undefined;
  const finished = Date.parse(exit.finishedAt ?? '');
  return finished - Date.parse(exit.startedAt ?? '') < STABLE_RUN_MS ? finished : undefined;
}

function isCrashing({ state, lastState, restartCount, ready }: Json<V1ContainerStatus>): boolean {
  if (state?.waiting?.reason === 'CrashLoopBackOff') return true;
  const exit = state?.terminated ?? (restartCount >= 3 && !ready ? lastState?.terminated : undefined);
  return restartCount > 0 && crashTime(exit) !== undefined;
}
