import { afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import type { Stored } from '@brupop/kube/wire';
import { Label } from '@brupop/models/names';
import type { V1Job } from '@kubernetes/client-node';
import { barePod, isReady, useCluster, type WorkloadOptions } from '../support/cluster.ts';
import { example, usePolicies } from '../support/policies.ts';
import { eventually, startPrometheus } from '../support/prometheus.ts';

// The operator has the last node to itself, so that it is not moved in every test.
const own = { nodeSelector: { 'kubernetes.io/hostname': 'node-3' } };
const cluster = useCluster({
  nodes: [{ labels: { pool: 'storage' }, allocatable: { cpu: '64' } }, {}, { labelled: false }],
  values: { timeouts: { shieldGrace: '0s' }, placement: { controller: own, apiserver: own } },
  operator: false,
});
beforeAll(async () => {
  await cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'storage' } });
  await cluster.setValues({ hooks: { namespaces: ['storage'] } });
});
const policies = usePolicies(cluster);

const NODE = 'node-1';
const APP = { matchLabels: { app: 'app' } };
const isCordoned = () => cluster.cordonedNodes().includes(NODE);
const appPods = () => cluster.pods({ app: 'app', node: NODE });

let workloads: object[] = [];
async function deployApp(options: WorkloadOptions = {}) {
  workloads = await cluster.deploy('app', { prefer: NODE, ...options });
  expect(appPods()).toHaveLength(1);
}
afterEach(() => cluster.delete(workloads.splice(0)));

async function annotatePod(app: string, annotations: Record<string, string>) {
  const { metadata } = await cluster.waitFor(`a pod of ${app}`, () => cluster.pods({ app })[0]);
  await cluster.client.patch(objectPath(Resources.pods, metadata.name, metadata.namespace), {
    metadata: { annotations },
  });
}

describe('drain', () => {
  test('barePods: a pod without a controller postpones its node, unless it may be evicted', async () => {
    await cluster.apply(barePod('app', { nodes: [NODE] }));
    await cluster.waitFor('the pod', () => appPods().some(isReady));
    const version = await policies.release();
    await policies.apply('p', [NODE]);
    await cluster.waitForReason(NODE, 'BarePod');
    expect(isCordoned()).toBe(false);

    await policies.edit('p', { drain: { barePods: 'Evict' } });
    await cluster.waitForVersion(version, [NODE]);
    expect(appPods()).toEqual([]);
  });

  test('noRoom: pods that fit nowhere else postpone their node, unless they may be evicted', async () => {
    await deployApp({ spec: { containers: [{ name: 'a', image: 'a', resources: { requests: { cpu: '60' } } }] } });
    const version = await policies.release();
    await policies.apply('p', [NODE]);
    await cluster.waitForReason(NODE, 'NoRoom');
    expect(isCordoned()).toBe(false);

    await policies.edit('p', { drain: { noRoom: 'Evict' } });
    await cluster.waitForVersion(version, [NODE]);
  });

  test('postponeFor: the node is left alone until the pod has gone', async () => {
    await deployApp();
    const version = await policies.release();
    await policies.apply('p', [NODE], { drain: { postponeFor: APP } });
    expect((await cluster.waitForReason(NODE, 'Postponed')).status?.message).toContain(appPods()[0]!.metadata.name);
    expect(isCordoned()).toBe(false);

    await cluster.delete(workloads);
    await cluster.waitForVersion(version, [NODE]);
  });

  test('kured#506: waitFor: the node is cordoned, and the pod may finish', async () => {
    workloads = [barePod('app', { nodes: [NODE], spec: { restartPolicy: 'Never' } })];
    await cluster.apply(workloads);
    await cluster.waitFor('the pod', () => appPods().some(isReady));
    const version = await policies.release();
    await policies.apply('p', [NODE], { drain: { waitFor: { selector: APP }, barePods: 'Evict' } });
    await cluster.waitForReason(NODE, 'WaitingForPods');
    await cluster.waitFor('the cordon', isCordoned);

    await annotatePod('app', { 'sandbox.brupop/run': '0s' });
    await cluster.waitForVersion(version, [NODE]);
    expect(appPods().map(({ status }) => status?.phase)).toEqual(['Succeeded']);
  });

  test('kured#506: waitFor: a pod that outlasts the timeout is evicted', async () => {
    await deployApp();
    const version = await policies.release();
    await policies.apply('p', [NODE], { drain: { waitFor: { selector: APP, timeout: '1s' } } });
    await cluster.waitForVersion(version, [NODE]);
    expect(policies.timeOf(NODE, 'drained') - policies.timeOf(NODE, 'slot')).toBeGreaterThanOrEqual(1000);
  });

  test('loadBalancerWait: the node is excluded for that long before it is cordoned', async () => {
    const isExcluded = () => Label.excludeFromLoadBalancers in cluster.node(NODE)!.metadata.labels!;
    const version = await policies.release();
    await policies.apply('p', [NODE], { drain: { loadBalancerWait: '1h' } });
    await cluster.waitForReason(NODE, 'LeavingLoadBalancers');
    await cluster.waitFor('the label', isExcluded);
    expect(isCordoned()).toBe(false);

    await policies.edit('p', { drain: { loadBalancerWait: '1s' } });
    await cluster.waitForVersion(version, [NODE]);
    expect(policies.timeOf(NODE, 'cordoned') - policies.timeOf(NODE, 'excluded')).toBeGreaterThanOrEqual(1000);
    await cluster.waitFor('the label to go', () => !isExcluded());
  });

  test('timeout: the node is uncordoned and not rebooted', async () => {
    await deployApp({ stop: 'never', spec: { terminationGracePeriodSeconds: 600 } });
    const version = await policies.release();
    await policies.apply('p', [NODE], { drain: { timeout: '1s' } });
    await cluster.waitForReason(NODE, 'DrainFailed');
    await policies.untilAtRest();
    expect(policies.rebootedInto(version)).toEqual([]);
    await cluster.kubectl('annotate', 'pods', '-l', 'app=app', '--overwrite', 'sandbox.brupop/stop=0s');
    await cluster.kubectl('patch', 'deployment', 'app', '-p', '{"spec":{"replicas":0}}');
  });
});

describe('SUC#71: in the middle of a drain', () => {
  let version: string;
  async function startDrain() {
    await deployApp();
    version = await policies.release();
    await policies.apply('p', [NODE], { drain: { waitFor: { selector: APP } } });
    await cluster.waitForReason(NODE, 'WaitingForPods');
  }

  test.each([
    ['deleting the policy', 'Paused', () => policies.delete('p')],
    ['pausing it', 'Paused', () => policies.edit('p', { paused: true })],
    ['breaking it', 'InvalidPolicy', () => policies.edit('p', { windows: [{ timeZone: 'Mars/Base' }] })],
    [
      'pinning the old version',
      'UpToDate',
      () => policies.edit('p', { version: { target: cluster.host(NODE).version } }),
    ],
  ] as const)('%s gives the node back untouched', async (_, reason, change) => {
    await startDrain();
    await change();
    await cluster.waitForReason(NODE, reason);
    await policies.untilAtRest();
    expect(isCordoned()).toBe(false);
    expect(appPods()).toHaveLength(1);
    expect(policies.rebootedInto(version)).toEqual([]);
  });

  test('a node that moves to another policy starts again under its rules, and reboots once', async () => {
    await startDrain();
    const spec = { priority: 1, budget: { maxUnavailable: 1 }, drain: { waitFor: { selector: APP } } };
    await policies.apply('other', [NODE, 'node-2'], spec);
    await cluster.waitFor('a drain under the other policy', () => {
      const { spec, status } = cluster.shadow(NODE)!;
      return spec.attempt?.policy === 'other' && status?.reason === 'WaitingForPods';
    });

    await policies.edit('other', { drain: null });
    await cluster.waitForVersion(version, [NODE, 'node-2']);
    expect(policies.rebootedInto(version).sort()).toEqual([NODE, 'node-2']);
  });
});

describe('health', () => {
  test('soak and timeout: a node must stay healthy, and fails if it does not recover', async () => {
    workloads = await cluster.deploy('app', { kind: 'DaemonSet', nodes: [NODE], replicas: 1 });
    const version = await policies.release();
    await policies.apply('p', [NODE], { health: { soak: '1h' } });
    await cluster.waitForReason(NODE, 'Soaking');

    await annotatePod('app', { 'sandbox.brupop/ready': 'false' });
    await cluster.waitForReason(NODE, 'CheckingHealth');
    await policies.edit('p', { health: { timeout: '1s', soak: null } });
    await cluster.waitForReason(NODE, 'Unhealthy');
    const halt = await cluster.waitFor('the halt', () => cluster.ledger()?.halts[version]);
    expect(halt.cause).toBe('Unhealthy');
  });

  test('brupop#12: a real Prometheus holds the next node back while an alert fires, and when it is down', async () => {
    const rules = { groups: [{ name: 'g', rules: [{ alert: 'UnderReplicated', expr: 'vector(1)' }] }] };
    const prometheus = await startPrometheus({ rule_files: ['rules.yml'] }, { 'rules.yml': JSON.stringify(rules) });
    const gate = (query: string) => ({ health: { prometheus: [{ url: prometheus.url, query }] } });
    const closedWith = (node: string, text: string) =>
      cluster.waitFor(`the gate to say ${text}`, () => {
        const { reason, message } = cluster.shadow(node)?.status ?? {};
        return reason === 'GateClosed' && message?.includes(text);
      });
    const version = await policies.release();
    try {
      await eventually(async () => expect(await prometheus.query('ALERTS')).toHaveLength(1));
      await policies.apply('p', [NODE], gate('ALERTS'));
      await closedWith(NODE, 'alertname="UnderReplicated"');
      await policies.edit('p', gate('ALERTS{'));
      await closedWith(NODE, 'parse error');
      expect(policies.rebootedInto(version)).toEqual([]);

      // This stops matching by itself, so only asking again can open the gate.
      await policies.edit('p', gate(`ALERTS and on() vector(time()) < ${Date.now() / 1000 + 1}`));
      await cluster.waitForVersion(version, [NODE]);
    } finally {
      await prometheus.stop();
    }
    await policies.apply('second', ['node-2'], gate('ALERTS{alertname="Other"}'));
    await closedWith('node-2', 'ECONNREFUSED');
    expect(policies.rebootedInto(version)).toEqual([NODE]);
  });
});

describe('hooks', () => {
  const jobsFor = async (version: string) => {
    const jobs = await cluster.client.list<Stored<V1Job>>(collectionPath(Resources.jobs, 'storage'));
    return jobs
      .map(({ spec }) => spec!.template.spec!.containers[0]!.env!.map(({ name, value }) => [name, value] as const))
      .map((env) => Object.fromEntries(env))
      .filter((env) => env.BRUPOP_TO_VERSION === version);
  };
  const hook = (cronJob: string) => ({ namespace: 'storage', cronJob });

  /** Its Job's pod is labelled `app: name`, and runs until it is told how to end. */
  function cronJob(name: string, { suspend = true } = {}) {
    const metadata = { labels: { app: name }, annotations: { 'sandbox.brupop/run': 'never' } };
    const pod = { ...own, restartPolicy: 'Never', containers: [{ name: 'main', image: 'registry.example/hook:1' }] };
    const jobTemplate = { spec: { backoffLimit: 0, template: { metadata, spec: pod } } };
    const spec = { suspend, schedule: '0 0 29 2 *', jobTemplate };
    return { apiVersion: 'batch/v1', kind: 'CronJob', metadata: { name, namespace: 'storage' }, spec };
  }
  const endJob = (name: string, code: number) =>
    annotatePod(name, { 'sandbox.brupop/run': '0s', 'sandbox.brupop/exit-code': String(code) });

  test('storage with hooks: both Jobs run once, told the node and both versions', async () => {
    const prometheus = await startPrometheus({});
    const from = cluster.host(NODE).version;
    const version = await policies.release();
    try {
      await cluster.apply(example('storage-with-hooks').replace('http://prometheus.monitoring:9090', prometheus.url));
      await cluster.waitForVersion(version, [NODE]);
    } finally {
      await prometheus.stop();
    }
    const facts = { BRUPOP_NODE: NODE, BRUPOP_FROM_VERSION: from, BRUPOP_TO_VERSION: version };
    expect((await jobsFor(version)).toSorted((a, b) => a.BRUPOP_HOOK!.localeCompare(b.BRUPOP_HOOK!))).toEqual([
      { ...facts, BRUPOP_HOOK: 'afterReboot' },
      { ...facts, BRUPOP_HOOK: 'beforeDrain' },
    ]);
  });

  test('a beforeDrain hook that fails leads to no eviction or reboot', async () => {
    await deployApp();
    await cluster.apply(cronJob('failing'));
    const version = await policies.release();
    await policies.apply('p', [NODE], { hooks: { beforeDrain: hook('failing') } });
    await cluster.waitForReason(NODE, 'RunningHook');
    await endJob('failing', 1);
    await cluster.waitForReason(NODE, 'HookFailed');
    await policies.untilAtRest();
    expect(appPods()).toHaveLength(1);
    expect(policies.rebootedInto(version)).toEqual([]);
  });

  test('a CronJob that is missing or not suspended is named, and the node waits', async () => {
    await cluster.apply(cronJob('live', { suspend: false }));
    const version = await policies.release();
    for (const [name, message] of [
      ['absent', 'storage/absent does not exist'],
      ['live', 'storage/live is not suspended'],
    ] as const) {
      await policies.apply('p', [NODE], { hooks: { beforeDrain: hook(name) } });
      await cluster.waitFor(message, () => cluster.shadow(NODE)?.status?.message?.includes(message));
      await policies.reset();
    }
    expect(await jobsFor(version)).toEqual([]);
    expect(policies.rebootedInto(version)).toEqual([]);
  });

  test('an afterReboot hook is owed even if the policy is deleted, and holds the slot until it succeeds', async () => {
    await cluster.apply(cronJob('recover'));
    const version = await policies.release();
    await policies.apply('p', [NODE], { hooks: { afterReboot: hook('recover') } });
    await cluster.waitForReason(NODE, 'RunningHook');
    await policies.delete('p');
    await policies.apply('next', ['node-2']);
    await cluster.waitForReason('node-2', ['WaitingForSlot', 'SlowStart']);
    expect(policies.rebootedInto(version)).toEqual([NODE]);

    await endJob('recover', 0);
    await cluster.waitForVersion(version, [NODE, 'node-2']);
  });

  test('an overdue hook leads to no reboot', async () => {
    await cluster.setValues({ timeouts: { hook: '1s' } });
    await cluster.apply(cronJob('slow'));
    const version = await policies.release();
    await policies.apply('p', [NODE], { hooks: { beforeDrain: hook('slow') } });
    await cluster.waitForReason(NODE, 'HookFailed');
    expect(policies.rebootedInto(version)).toEqual([]);
  });
});
