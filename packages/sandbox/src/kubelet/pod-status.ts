import { type Pod, timestamp } from './objects.ts';

export interface Run {
  id: string;
  startedAt: string;
}

export interface EndedRun extends Run {
  exitCode: number;
  finishedAt: string;
}

/** What the kubelet knows of a pod's containers. */
export interface PodState {
  startTime: string;
  /** How often they have been started. */
  starts: number;
  running?: Run | undefined;
  lastEnded?: EndedRun | undefined;
  /** Why they do not run, while they still may. */
  waiting: { reason: string; message?: string };
  /** Set once they will never run again. */
  outcome?: 'Succeeded' | 'Failed';
  ready: boolean;
  readyChangedAt: string;
}

/** How containerd reports a container that it no longer finds after a boot. */
export const LOST_IN_REBOOT = 255;

const EXIT_REASONS: Record<number, string> = { 0: 'Completed', [LOST_IN_REBOOT]: 'Unknown' };

export function newPodState(): PodState {
  const now = timestamp();
  return { startTime: now, starts: 0, waiting: { reason: 'ContainerCreating' }, ready: false, readyChangedAt: now };
}

function terminated({ id, ...run }: EndedRun, name: string): object {
  return {
    terminated: { ...run, reason: EXIT_REASONS[run.exitCode] ?? 'Error', containerID: containerId(id, name) },
  };
}

function containerId(run: string, name: string): string {
  return `containerd://${run}-${name}`;
}

function containerStatus({ name, image }: { name: string; image?: string }, state: PodState): object {
  const { running, lastEnded, outcome, waiting, ready, starts } = state;
  const run = running ?? lastEnded;
  const ended = lastEnded && terminated(lastEnded, name);
  const idle = outcome && ended ? { state: ended } : { state: { waiting }, lastState: ended };
  return {
    name,
    image,
    imageID: '',
    containerID: run && containerId(run.id, name),
    ready,
    started: running !== undefined,
    restartCount: Math.max(0, starts - 1),
    ...(running ? { state: { running: { startedAt: running.startedAt } }, lastState: ended } : idle),
  };
}

export function podStatus(pod: Pod, state: PodState, podIP: string, hostIP: string): object {
  const { ready, outcome, startTime } = state;
  const readiness = {
    status: ready ? 'True' : 'False',
    lastTransitionTime: state.readyChangedAt,
    reason: ready ? null : outcome ? 'PodCompleted' : 'ContainersNotReady',
  };
  return {
    phase: outcome ?? (state.starts > 0 ? 'Running' : 'Pending'),
    startTime,
    hostIP,
    podIP,
    podIPs: [{ ip: podIP }],
    conditions: [
      { type: 'Initialized', status: 'True', lastTransitionTime: startTime },
      { type: 'ContainersReady', ...readiness },
      { type: 'Ready', ...readiness },
    ],
    containerStatuses: pod.spec?.containers.map((container) => containerStatus(container, state)),
  };
}

/** What Kubernetes makes of a pod whose node has gone silent: only this one condition changes. */
export function strandedPodStatus(): object {
  return { conditions: [{ type: 'Ready', status: 'False', lastTransitionTime: timestamp() }] };
}
