import { collectionPath, Resources } from '@brupop/kube/paths';
import { isReady } from '@brupop/sandbox/kubelet/objects';
import { workload } from '../../test/support/cluster-workloads.ts';
import { measured, type Measurement, timeMs } from '../measurement.ts';
import type { Fleet, Server } from './fleet.ts';
import { sumOf } from './http.ts';

export const CPU_PER_EMPTY_NODE = 'Controller CPU per node updated, empty nodes';

const PODS_PER_NODE = 10;
const PODS_PER_WORKLOAD = 25;
const ROLLOUT_MS = 90 * 60_000;
const REPORT_MS = 15_000;
const AN_HOUR_MS = 3_600_000;

/** Deployments with PodDisruptionBudgets, ten pods a node in all. */
export async function addWorkloads(fleet: Fleet): Promise<void> {
  const { sandbox, size } = fleet;
  const count = Math.ceil((size * PODS_PER_NODE) / PODS_PER_WORKLOAD);
  for (let index = 0; index < count; index++) {
    const [deployment = {}, budget = {}] = workload(`app-${index}`, {
      replicas: PODS_PER_WORKLOAD,
      budget: { maxUnavailable: '25%' },
    });
    await sandbox.client.create(collectionPath(Resources.deployments, 'default'), deployment);
    await sandbox.client.create(collectionPath(Resources.podDisruptionBudgets, 'default'), budget);
  }
  const ready = (): number =>
    [...sandbox.kubelets.pods.values()].filter(({ pod }) => pod.metadata.namespace === 'default' && isReady(pod))
      .length;
  await fleet.until('the workloads', () => ready() === count * PODS_PER_WORKLOAD);
}

function cpuMs(fleet: Fleet, program: Server): number {
  return [...fleet.usage(program).values()].reduce((sum, usage) => sum + usage.cpuMs, 0);
}

async function podLists(fleet: Fleet): Promise<{ seconds: number; count: number }> {
  const [metrics, labels] = [await fleet.kubernetesMetrics(), { verb: 'LIST', resource: 'pods' }];
  return {
    seconds: sumOf(metrics, 'apiserver_request_duration_seconds_sum', labels),
    count: sumOf(metrics, 'apiserver_request_duration_seconds_count', labels),
  };
}

/** Publishes `version`, and lets the first node get as far as its reboot, where it waits until the result is called. */
export async function beginRollout(fleet: Fleet, version: string): Promise<() => void> {
  const hosts = [...fleet.sandbox.kubelets.nodes.values()].map(({ host }) => host);
  for (const host of hosts) host.fault('slow-shutdown', AN_HOUR_MS);
  fleet.sandbox.release(version);
  await fleet.until('the first reboot', () => hosts.some((host) => host.isStopping));
  return () => hosts.forEach((host) => host.fault('none'));
}

/** Measures from `proceed` until every node runs `version`. CPU is that of all replicas, restarts included. */
export async function measureRollout(
  fleet: Fleet,
  version: string,
  kind: string,
  proceed: () => void,
): Promise<Measurement[]> {
  const { sandbox, size } = fleet;
  const hosts = [...sandbox.kubelets.nodes.values()].map(({ host }) => host);
  const updated = (): number => hosts.filter((host) => host.version === version).length;
  const failures = async (): Promise<number> =>
    (await fleet.logLines('brupop-controller')).filter((line) => line.includes('"reason":"UpdateFailed"')).length;
  const before = {
    controller: cpuMs(fleet, 'controller'),
    apiserver: cpuMs(fleet, 'apiserver'),
    lists: await podLists(fleet),
  };

  const reporter = setInterval(() => fleet.progress(`${updated()} of ${size} nodes run ${version}`), REPORT_MS);
  const ms = await timeMs(async () => {
    proceed();
    await fleet.until('the rollout', () => updated() === size, 500, ROLLOUT_MS);
    await fleet.untilUpToDate();
  }).finally(() => clearInterval(reporter));

  const perNode = (program: Server): number => (cpuMs(fleet, program) - before[program]) / size;
  const cpu = [
    measured(`Controller CPU per node updated, ${kind}`, perNode('controller'), 'ms'),
    measured(`Apiserver CPU per node updated, ${kind}`, perNode('apiserver'), 'ms'),
  ];
  const lists = await podLists(fleet);
  const listMs = (1000 * (lists.seconds - before.lists.seconds)) / (lists.count - before.lists.count);
  const reboots = sandbox.hostRecords.filter(({ event, into }) => event === 'reboot' && into === version).length;
  const violations = (await sandbox.referee?.checkSettled(5 * 60_000)) ?? [];
  for (const { promise, message } of violations.slice(0, 10)) fleet.progress(`Promise ${promise}: ${message}`);
  return [
    measured(`Rollout at a 10% budget, ${kind}`, ms / 1000, 's'),
    ...cpu,
    measured(`Kubernetes' time for one list of pods, ${kind}`, listMs, 'ms'),
    measured(`Failed updates so far, ${kind}`, await failures(), '', 0),
    measured(`Reboots beyond one a node, ${kind}`, reboots - size, '', 0),
    measured(`Broken promises, ${kind}`, violations.length, '', 0),
  ];
}
