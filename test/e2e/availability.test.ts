import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TLSSocket } from 'node:tls';
import { bundleOf } from '@brupop/controller/certificates/holdings';
import { objectPath, Resources } from '@brupop/kube/paths';
import { SHADOW_V1 } from '@brupop/models/conversion';
import { CA_SECRET, SERVING_SECRET, SHADOW_CRD } from '@brupop/models/names';
import { sleep } from '@brupop/runtime/clock';
import type { ProgramStart } from '@brupop/sandbox/kubelet/runtime';
import { freePort } from '@brupop/sandbox/system/addresses';
import { afterAll, expect, test } from '@jest/globals';
import { ApiRelay, HAS_IPV6 } from '../support/api-relay.ts';
import { agentBundle, callApiserver, openApiserver } from '../support/apiserver-caller.ts';
import { isReady, type Pod, useCluster } from '../support/cluster.ts';

const relay = new ApiRelay();
let relayStarted: Promise<void> | undefined;
const starts: ProgramStart[] = [];
let agentOverrides: Record<string, string> = {};

/** Controllers and apiservers reach Kubernetes through the relay, and so over IPv6 where the machine has it. */
async function beforeStart(start: ProgramStart) {
  const { program, env } = start;
  starts.push(start);
  if (program === 'agent') return void Object.assign(env, agentOverrides);
  await (relayStarted ??= relay.start(cluster.sandbox.controlPlane.access('admin')));
  const dir = mkdtempSync(join(cluster.sandbox.files.internal, 'account-'));
  symlinkSync(join(env.SERVICE_ACCOUNT_DIR!, 'token'), join(dir, 'token'));
  writeFileSync(join(dir, 'ca.crt'), relay.ca);
  Object.assign(env, {
    SERVICE_ACCOUNT_DIR: dir,
    KUBERNETES_SERVICE_HOST: relay.host,
    KUBERNETES_SERVICE_PORT: `${relay.port}`,
  });
}

// The operator runs on the first three nodes, which are never updated, so any restart of it is a finding.
const cluster = useCluster({
  nodes: [...Array.from({ length: 3 }, () => ({ labelled: false, labels: { pool: 'system' } })), {}],
  beforeStart,
  values: {
    replicas: { controller: 2, apiserver: 3 },
    placement: { controller: { nodeSelector: { pool: 'system' } }, apiserver: { nodeSelector: { pool: 'system' } } },
    // Longer than a test may wait, so no hand-over below can have waited for the Lease to run out.
    lease_duration: '5m',
    certificates: { lifetime: '15s' },
  },
});
afterAll(() => relay.stop());

const WORKER = 'node-4';
const nameOf = (pod: Pod | undefined) => pod?.metadata.name;
const serverStarts = () => starts.filter(({ program }) => program !== 'agent').length;
const allReady = () =>
  cluster.waitFor(
    'two controllers and three apiservers',
    () => [...cluster.operatorPods('controller'), ...cluster.operatorPods('apiserver')].filter(isReady).length === 5,
  );

/** What each apiserver serves, verified against the agents' bundle. */
function served() {
  const certificateOf = async (pod: Pod) => {
    const response = await openApiserver(cluster, '/ping', { address: cluster.addressOf(pod) });
    if (!(response.socket instanceof TLSSocket)) throw new Error('The connection is not TLS.');
    const { serialNumber, issuer } = response.socket.getPeerCertificate();
    response.destroy();
    return { serialNumber, issuer: issuer.CN };
  };
  return Promise.all(cluster.operatorPods('apiserver').map(certificateOf));
}

test('replicas are spread, and their budgets let one go', async () => {
  await allReady();
  for (const [program, replicas] of [
    ['controller', 2],
    ['apiserver', 3],
  ] as const) {
    expect(new Set(cluster.operatorPods(program).map(({ spec }) => spec!.nodeName)).size).toBe(replicas);
    const path = objectPath(Resources.pods, nameOf(cluster.operatorPods(program)[0])!, cluster.namespace, 'eviction');
    const eviction = {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name: nameOf(cluster.operatorPods(program)[0]) },
    };
    await cluster.waitFor(`leave to evict a ${program}`, () =>
      cluster.client.create(path, eviction, { query: { dryRun: 'All' } }),
    );
  }
});

test('on SIGTERM the standby takes over without waiting for the Lease, and after SIGKILL the same pod does', async () => {
  const first = await cluster.waitFor('a leader', () => cluster.leader());
  cluster.kill(first, 'SIGTERM');
  await cluster.waitFor('the hand-over', () => cluster.leader() && nameOf(cluster.leader()) !== nameOf(first));
  cluster.kill(cluster.leader()!);
  cluster.kill(cluster.operatorPods('apiserver')[0]!);
  await cluster.rollOut('1.21.0');
  await allReady();
});

test('brupop#233: the certificate and then the CA rotate during a drain, and the update goes on without a restart', async () => {
  await cluster.deploy('slow', { prefer: WORKER, stop: 'never' });
  const startsBefore = starts.length;
  cluster.release('1.22.0');
  await cluster.waitForReason(WORKER, 'Draining');
  const remove = (secret: string) => cluster.client.delete(objectPath(Resources.secrets, secret, cluster.namespace));

  const before = await cluster.waitFor('the certificates', served);
  await remove(SERVING_SECRET);
  await cluster.waitFor('a new certificate everywhere', async () =>
    (await served()).every(({ serialNumber }) => before.every((old) => old.serialNumber !== serialNumber)),
  );

  const [oldCa] = bundleOf(await agentBundle(cluster));
  await remove(CA_SECRET);
  await cluster.waitFor('the old CA to be withdrawn', async () => !(await agentBundle(cluster)).includes(oldCa!.pem));
  await cluster.waitFor('the new CA everywhere', async () =>
    (await served()).every(({ issuer }) => issuer !== before[0]!.issuer),
  );
  await cluster.waitFor('v1 to work', () =>
    cluster.client.get(`/apis/${SHADOW_V1}/namespaces/${cluster.namespace}/bottlerocketshadows/brs-${WORKER}`),
  );
  expect(cluster.shadow(WORKER)!.spec.attempt!.phase).toBe('Draining');

  for (const { metadata } of cluster.pods({ app: 'slow', node: WORKER })) {
    await cluster.client.delete(objectPath(Resources.pods, metadata.name, 'default'), { gracePeriodSeconds: 0 });
  }
  await cluster.waitForVersion('1.22.0');
  // The one start is the agent's, after its reboot.
  expect(starts.slice(startsBefore).map(({ program }) => program)).toEqual(['agent']);
  await cluster.client.delete(objectPath(Resources.deployments, 'slow', 'default'));
});

(HAS_IPV6 ? test : test.skip)('brupop#178: a node updates through an apiserver that listens on IPv6', async () => {
  const { args, env } = starts.findLast(({ program }) => program === 'apiserver')!;
  const port = await freePort('::1');
  const apiserver = spawn(process.execPath, args, {
    env: { ...env, LISTEN_ADDRESS: '::1', APISERVER_INTERNAL_PORT: `${port}` },
    stdio: 'ignore',
  });
  const exited = once(apiserver, 'exit');
  const call = (path: string) => callApiserver(cluster, path, { address: `[::1]:${port}` });
  try {
    await cluster.waitFor('it to be ready', async () => (await call('/ping')).code === 200);
    agentOverrides = { BRUPOP_APISERVER_SERVICE_HOST: '::1', APISERVER_SERVICE_PORT: `${port}` };
    cluster.kill('agent');
    await cluster.waitFor('the agent to connect', async () => (await call('/metrics')).text.includes('streams 1'));
    await cluster.rollOut('1.23.0');
    await cluster.waitFor('its count of claims', async () =>
      (await call('/metrics')).text.includes('claim",code="200"}'),
    );
  } finally {
    agentOverrides = {};
    apiserver.kill();
    cluster.kill('agent');
  }
  expect(await exited).toEqual([0, null]);
});

/** A retry loop without back-off makes hundreds of requests a second by itself. */
async function expectCalmAfter(mishap: () => unknown) {
  const lines = () =>
    cluster
      .logs()
      .split('\n')
      .filter((line) => !/certificate/.test(line));
  const [requestsBefore, linesBefore, startsBefore] = [relay.attempts.length, lines().length, serverStarts()];
  const start = performance.now();
  await mishap();
  await sleep(5000);
  const seconds = (performance.now() - start) / 1000;
  const [requests, logged] = [relay.attempts.length - requestsBefore, lines().length - linesBefore];
  expect(requests).toBeGreaterThan(0);
  expect(requests / seconds).toBeLessThan(60);
  expect(logged).toBeLessThan(90);
  expect(serverStarts()).toBe(startsBefore);
}

test('an outage of the Kubernetes API causes no storm and no flood, and the rollout then goes ahead', async () => {
  await expectCalmAfter(() => {
    relay.cut();
    cluster.release('1.24.0');
  }).finally(() => relay.mend());
  await cluster.waitForVersion('1.24.0');
});

test('brupop#478: a missing CRD causes no storm and no flood, and the rollout goes ahead once it is back', async () => {
  const path = objectPath(Resources.crds, SHADOW_CRD);
  const { metadata, status, ...crd } = await cluster.client.get<{ metadata: { annotations: object }; status: object }>(
    path,
  );
  await expectCalmAfter(async () => {
    await cluster.client.delete(path);
    await cluster.waitFor('the CRD to go', async () => !(await cluster.client.getOrUndefined(path)));
  });
  await cluster.apply({ ...crd, metadata: { name: SHADOW_CRD, annotations: metadata.annotations } });
  await cluster.rollOut('1.25.0');
});
