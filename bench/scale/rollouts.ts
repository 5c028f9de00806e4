import { collectionPath, Resources } from '@brupop/kube/paths';
import { isReady } from '@brupop/sandbox/kubelet/objects';
import { workload } from '../../test/support/cluster-workloads.ts';
import { measured, type Measurement } from '../measurement.ts';
import type { Fleet, Server } from './fleet.ts';

export const CPU_PER_EMPTY_NODE = 'Controller CPU per node updated, empty nodes';

const PODS_PER_NODE = 10;
const PODS_PER_WORKLOAD = 25;
const ROLLOUT_MS = 90 * 60_000;
const REPORT_MS = 30_000;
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

/** What the fleet has used up so far, restarted replicas included. */
function spent(fleet: Fleet): Record<Server | 'ms', number> {
  return { ms: performance.now(), controller: cpuMs(fleet, 'controller'), apiserver: cpuMs(fleet, 'apiserver') };
}

/** Keeps the first node in its reboot until the rest of the fleet has queued and fallen silent, and `during` is over. */
async function holdFirstReboot(fleet: Fleet, during: () => Promise<void>): Promise<void> {
  const { hosts, size } = fleet;
  for (const host of hosts) host.fault('slow-shutdown', AN_HOUR_MS);
  await fleet.until('the first reboot', () => hosts.some((host) => host.isStopping));
  const queued = async (): Promise<number> =>
    (await fleet.metric('controller', 'brupop_nodes', { reason: 'WaitingForSlot' })) +
    (await fleet.metric('controller', 'brupop_nodes', { reason: 'SlowStart' }));
  await fleet.until('the queue', async () => (await queued()) === size - 1, 1000);
  await fleet.untilSilent();
  await during();
  for (const host of hosts) host.fault('none');
}

/**
 * Measures from the release of `version` until every node runs it. An `interruption` strikes while the first node
 * reboots, and what it costs is left out.
 */
export async function measureRollout(
  fleet: Fleet,
  version: string,
  kind: string,
  interruption?: () => Promise<void>,
): Promise<Measurement[]> {
  const { sandbox, hosts, size } = fleet;
  const updated = (): number => hosts.filter((host) => host.version === version).length;
  const reporter = setInterval(() => fleet.progress(`${updated()} of ${size} nodes run ${version}`), REPORT_MS);
  const start = spent(fleet);
  let [paused, resumed] = [start, start];
  try {
    sandbox.release(version);
    if (interruption) {
      await holdFirstReboot(fleet, async () => {
        paused = spent(fleet);
        await interruption();
        resumed = spent(fleet);
      });
    }
    await fleet.until('the rollout', () => updated() === size, 500, ROLLOUT_MS);
    await fleet.untilUpToDate();
  } finally {
    clearInterval(reporter);
  }
  const end = spent(fleet);
  const used = (what: keyof typeof end): number => end[what] - start[what] - (resumed[what] - paused[what]);

  const failures = (await fleet.logLines('brupop-controller')).filter((line) =>
    line.includes('"reason":"UpdateFailed"'),
  );
  const reboots = sandbox.hostRecords.filter(({ event, into }) => event === 'reboot' && into === version).length;
  const violations = (await sandbox.referee?.checkSettled(5 * 60_000)) ?? [];
  for (const line of failures.slice(0, 10)) fleet.progress(line);
  for (const { promise, message } of violations.slice(0, 10)) fleet.progress(`Promise ${promise}: ${message}`);
  return [
    measured(`Rollout at a 10% budget, ${kind}`, used('ms') / 1000, 's'),
    measured(`Controller CPU per node updated, ${kind}`, used('controller') / size, 'ms'),
    measured(`Apiserver CPU per node updated, ${kind}`, used('apiserver') / size, 'ms'),
    measured(`Failed updates so far, ${kind}`, failures.length, '', 0),
    measured(`Reboots beyond one a node, ${kind}`, reboots - size, '', 0),
    measured(`Broken promises, ${kind}`, violations.length, '', 0),
  ];
}
