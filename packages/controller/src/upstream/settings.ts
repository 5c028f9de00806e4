import { mainContainer, type PodTemplate, type UpstreamTemplates } from './templates.ts';

/** Stands for a value that the pod takes from a ConfigMap or a Secret, and that we therefore cannot see. */
export const INDIRECT = '(set in a ConfigMap or Secret)';

/** Upstream's settings as they were written. What is absent was not set. */
export interface UpstreamSettings {
  maxConcurrent?: string;
  cron?: string;
  /** Absent when a cron expression outranked it. */
  window?: { start: string; stop: string };
  loadBalancerWait?: string;
}

function variable(template: PodTemplate | undefined, name: string): string | undefined {
  const container = mainContainer(template);
  const entry = container?.env?.findLast((candidate) => candidate.name === name);
  if (entry) return entry.valueFrom ? INDIRECT : entry.value?.trim() || undefined;
  return container?.envFrom?.length ? INDIRECT : undefined;
}

export function upstreamSettings({ controller, agent }: UpstreamTemplates): UpstreamSettings {
  const cron = variable(controller, 'SCHEDULER_CRON_EXPRESSION');
  const start = variable(controller, 'UPDATE_WINDOW_START');
  const stop = variable(controller, 'UPDATE_WINDOW_STOP');
  return {
    maxConcurrent: variable(controller, 'MAX_CONCURRENT_UPDATE'),
    cron,
    window: !cron && start && stop ? { start, stop } : undefined,
    loadBalancerWait: variable(agent, 'EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC'),
  };
}

/** The schedule in words, unless it lets an update start at any time. */
export function scheduleOf({ cron, window }: Pick<UpstreamSettings, 'cron' | 'window'>): string | undefined {
  if (cron) return /^[*?\s]*$/.test(cron) ? undefined : `the schedule ${quoted(cron)}`;
  return window && `the update window ${window.start} to ${window.stop}`;
}

/** The wait in words, unless there is none. */
export function loadBalancerWaitOf({ loadBalancerWait: wait }: UpstreamSettings): string | undefined {
  if (wait === INDIRECT) return `a load-balancer wait ${INDIRECT}`;
  return wait && Number(wait) > 0 ? `a load-balancer wait of ${wait} s` : undefined;
}

function quoted(value: string): string {
  return value === INDIRECT ? value : JSON.stringify(value);
}
