import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import { Annotation, Label, SHADOW_CRD } from '@brupop/models/names';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { type Cluster, isReady, useCluster } from '../support/cluster.ts';
import { OPERATOR_CHART, parseManifest, renderText, SHADOW_CHART, workload } from '../support/helm.ts';
import {
  asManifest,
  leave,
  type Left,
  upstreamDefinition,
  upstreamOperator,
  type UpstreamOptions,
  writeChart,
} from '../support/upstream.ts';

const VERSION = '1.21.0';
/** A real schedule, which is open whenever the test runs. */
const SCHEDULE = '* * * * * * 2020-2099';
const STAGED = 'StagedAndPerformedUpdate';

/** Every state in which upstream can leave a node that has an update to finish. The names are the nodes'. */
const STATES: Record<string, Left> = {
  waiting: { spec: 'Idle', status: 'Idle' },
  prepared: { spec: STAGED, status: 'Idle', host: 'prepared' },
  activated: { spec: STAGED, status: STAGED, host: 'activated' },
  excluded: { spec: 'RebootedIntoUpdate', status: STAGED, host: 'activated', excluded: true },
  draining: { spec: 'RebootedIntoUpdate', status: STAGED, host: 'activated', cordoned: true, excluded: true },
  rebooted: { spec: 'RebootedIntoUpdate', status: STAGED, host: 'rebooted', cordoned: true, excluded: true },
  reported: { spec: 'MonitoringUpdate', status: 'RebootedIntoUpdate', host: 'rebooted', cordoned: true },
  monitored: { spec: 'MonitoringUpdate', status: 'MonitoringUpdate', host: 'rebooted' },
  failed: { spec: 'RebootedIntoUpdate', status: 'ErrorReset', host: 'activated', cordoned: true, crashes: 1 },
  recovering: { spec: 'Idle', status: 'ErrorReset', cordoned: true, crashes: 1 },
};
/** An administrator's cordon keeps this one, and so its crash count, as it is. */
const PARKED: Left = { spec: 'Idle', status: 'Idle', cordoned: true, crashes: 2 };
const UPDATING = Object.keys(STATES);
const nodes = [...UPDATING, 'parked'].map((name) => ({ name }));

function optionsFor({ sandbox: { values } }: Cluster): UpstreamOptions {
  return {
    ports: { apiserver: Number(values.apiserver_service_port), controller: Number(values.controller_service_port) },
    controllerEnv: { MAX_CONCURRENT_UPDATE: '10', SCHEDULER_CRON_EXPRESSION: SCHEDULE },
    agentEnv: { EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC: '1' },
  };
}

async function stopUpstreamMidway(cluster: Cluster) {
  await cluster.kubectl('wait', '--for=condition=Established', `crd/${SHADOW_CRD}`);
  await cluster.kubectl('create', 'secret', 'generic', 'brupop-apiserver-certificate', '-n', cluster.namespace);
  await cluster.watchOperator();
  const pods = () => cluster.pods({ namespace: cluster.namespace }).filter(isReady);
  await cluster.waitFor("upstream's pods", () => pods().length === nodes.length + 4);
  cluster.release(VERSION);
  const states = Object.entries({ ...STATES, parked: PARKED });
  await Promise.all(states.map(([name, left]) => leave(cluster, name, left, VERSION)));
  // The referee objects to upstream's three reboots, which had no permit. What counts is what follows.
  expect(await cluster.violations()).toHaveLength(3);
  await cluster.waitFor('the shadows', () => cluster.shadows().filter(({ status }) => status).length === nodes.length);
  return cluster.shadows().map(({ metadata }) => metadata.uid);
}

async function expectFinished(cluster: Cluster, shadowUids: string[]) {
  await cluster.waitForVersion(VERSION, UPDATING);
  await cluster.waitForReason('parked', 'CordonedByOther');
  await cluster.waitFor('the slots to be freed', () => Object.keys(cluster.ledger()!.slots).length === 0);
  await cluster.waitFor('only the parked node to be cordoned', () => cluster.cordonedNodes().join() === 'parked');

  const reboots = cluster.hostEvents({ event: 'reboot' }).map(({ node }) => node);
  expect(reboots.sort()).toEqual(UPDATING.toSorted());
  const excluded = cluster.nodes().filter(({ metadata }) => Label.excludeFromLoadBalancers in metadata.labels!);
  expect(excluded.map(({ metadata }) => metadata.name)).toEqual([]);
  expect(new Set(cluster.shadows().map(({ metadata }) => metadata.uid))).toEqual(new Set(shadowUids));
  expect(cluster.shadow('parked')?.status).toMatchObject({ crash_count: 2, current_version: '1.20.0' });
  expect(cluster.ledger()?.defaults).toMatchObject({ max_concurrent: 10, cron: SCHEDULE, load_balancer_wait_ms: 1000 });

  for (const program of ['agent', 'apiserver']) {
    const account = `system:serviceaccount:${cluster.namespace}:brupop-${program}-service-account`;
    const { stdout } = await cluster.run('kubectl', ['auth', 'can-i', 'list', 'nodes', '--as', account]);
    expect(stdout.trim()).toBe('no');
  }
  expect(await cluster.kubectl('get', `crd/${SHADOW_CRD}`, '-o=jsonpath={.metadata}')).not.toContain('cert-manager');
}

describe('kubectl apply over upstream', () => {
  const cluster = useCluster({ nodes, operator: false });
  const apply = (input: string) => cluster.sandbox.kubectl(['apply', '-f', '-'], { input });
  let shadowUids: string[];

  beforeAll(async () => {
    const options = optionsFor(cluster);
    await cluster.kubectl('create', 'namespace', cluster.namespace);
    await apply(asManifest([upstreamDefinition(options), ...upstreamOperator(options)]));
    shadowUids = await stopUpstreamMidway(cluster);
  });

  it('is previewed by doctor', async () => {
    const { code, stdout } = await cluster.brupop('doctor');
    const text = stdout.replace(/\s+/g, ' ');
    expect(text).toContain(`Upstream has the schedule "${SCHEDULE}". An install without it starts paused.`);
    expect(text).toContain('a load-balancer wait of 1 s');
    expect(text).toMatch(/9 nodes \(activated, .*\): in mid-update/);
    expect(text).toContain('1 node (parked): cordoned by somebody else');
    expect(code).toBe(0);
  });

  it('starts paused, and says why, when the stock manifest drops settings', async () => {
    const { values } = cluster.sandbox;
    const port = { apiserver_service_port: values.apiserver_service_port };
    await apply((await renderText(port, SHADOW_CHART)) + (await renderText(values)));

    const { status } = await cluster.waitForReason('waiting', 'Paused');
    expect(status?.message).toContain(`drops the schedule "${SCHEDULE}" and a load-balancer wait of 1 s`);
    expect(cluster.hostEvents({ event: 'reboot' })).toHaveLength(3);
  });

  it('finishes every node once the settings are carried over and it is resumed', async () => {
    const { code, stdout, stderr } = await cluster.brupop(
      'manifests',
      '--image',
      'registry.example/b:1',
      '--from-cluster',
    );
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(workload(parseManifest(stdout), 'agent').container.resources?.limits).not.toHaveProperty('cpu');
    await apply(stdout);
    await cluster.waitFor('the schedule to be in force', () => cluster.ledger()?.defaults?.cron === SCHEDULE);
    expect(await cluster.brupop('resume')).toMatchObject({ code: 0 });

    await expectFinished(cluster, shadowUids);
  });
});

describe('helm upgrade over upstream', () => {
  const cluster = useCluster({ nodes, operator: false });
  const helm = (...args: string[]) => cluster.helm(...args, '--namespace', cluster.namespace);
  let shadowUids: string[];

  beforeAll(async () => {
    const options = optionsFor(cluster);
    const { dir } = cluster.sandbox.files;
    const port = `--set=apiserver_service_port=${options.ports.apiserver}`;
    // As Helm 3 did it.
    const install = ['install', '--create-namespace', '--server-side=false', port];
    await helm(...install, 'crd', writeChart(dir, 'bottlerocket-shadow', [upstreamDefinition(options)]));
    await helm(
      ...[...install, 'operator', writeChart(dir, 'bottlerocket-update-operator', upstreamOperator(options))],
      `--set=max_concurrent_updates=10,exclude_from_lb_wait_time_in_sec=1,scheduler_cron_expression=${SCHEDULE}`,
    );
    shadowUids = await stopUpstreamMidway(cluster);
  });

  it("refuses to bring upstream's CPU limit along", async () => {
    await expect(helm('upgrade', 'operator', OPERATOR_CHART, '--reuse-values')).rejects.toThrow(
      /limits.cpu is 10m.*--reset-then-reuse-values/,
    );
  });

  it("keeps the values, and leaves a node alone while upstream's agent is on it", async () => {
    const oldAgent = cluster.pods({ node: 'waiting' }).find(({ metadata }) => metadata.name.includes('agent'))!;
    const linger = (stop: string) =>
      cluster.client.patch(objectPath(Resources.pods, oldAgent.metadata.name, cluster.namespace), {
        metadata: { annotations: { 'sandbox.brupop/stop': stop } },
      });
    await linger('never');

    await helm('upgrade', 'crd', SHADOW_CHART, '--reset-then-reuse-values');
    await helm(
      ...['upgrade', 'operator', OPERATOR_CHART, '--reset-then-reuse-values'],
      `--set=controller_service_port=${optionsFor(cluster).ports.controller},replicas.apiserver=1,replicas.controller=1`,
    );
    await cluster.waitForVersion(VERSION, UPDATING.slice(1));
    expect(cluster.shadow('waiting')?.spec.state).toBe('Idle');
    expect(cluster.shadow('waiting')?.status?.reason).toMatch(/^Agent/);
    expect(await cluster.kubectl('get', 'cm/brupop-ledger', '-n', cluster.namespace, '-o=json')).not.toContain(
      Annotation.paused,
    );

    await linger('0s');
    await expectFinished(cluster, shadowUids);
  });

  it('keeps the shadows when the CRD release is uninstalled', async () => {
    await helm('uninstall', 'crd');
    const crd = await cluster.client.get<{ metadata: object }>(objectPath(Resources.crds, SHADOW_CRD));
    expect(crd.metadata).not.toHaveProperty('deletionTimestamp');
    expect(await cluster.client.list(collectionPath(Resources.shadows))).toHaveLength(nodes.length);
  });
});
