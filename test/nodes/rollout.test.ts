import { readFile } from 'node:fs/promises';
import { DEFAULT_NAMESPACE } from '@brupop/models/names';
import { sleep } from '@brupop/runtime/clock';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { OPERATOR_IMAGE } from './images.ts';
import { startRealCluster } from './real-cluster.ts';
import { CLIENTS, WEB } from './workloads.ts';

const PATIENCE_MS = 480_000;
const OURS = `-n ${DEFAULT_NAMESPACE}`;

let cluster: Awaited<ReturnType<typeof startRealCluster>>;
const reboots: string[] = [];

beforeAll(async () => {
  cluster = await startRealCluster(process.env.BRUPOP_NODES_DIR!, process.env.BRUPOP_NPM_CACHE!, '1.20.0');
  for (const { host } of cluster.nodes)
    host.on('record', ({ event, node }) => event === 'reboot' && reboots.push(node));
  await until('get nodes', (text) => text.match(/ Ready/g)?.length === 3);
  await cluster.kubectl('apply -f -', WEB);
  await until('get deployment web', (text) => text.includes('3/3'));
  await cluster.kubectl('apply -f -', CLIENTS);
  await until('get pods -l app=client', (text) => text.match(/1\/1/g)?.length === 3);
}, 2 * PATIENCE_MS);

afterAll(() => (cluster as typeof cluster | undefined)?.stop());

async function until(command: string, holds: (output: string) => boolean) {
  const deadline = Date.now() + PATIENCE_MS - 30_000;
  while (!holds(await cluster.kubectl(command))) {
    await Promise.all(cluster.nodes.map(({ power }) => power));
    if (Date.now() > deadline) {
      const state = await Promise.all(
        ['get nodes', 'get pods -A -o wide', 'get events -A', command].map((it) => cluster.kubectl(it)),
      );
      throw new Error(`"kubectl ${command}" never showed what was expected.\n${state.join('\n')}`);
    }
    await sleep(1000);
  }
}

async function expectRolloutTo(version: string) {
  const settled = new RegExp(`Idle +${version} .* UpToDate`, 'g');
  await until(`get brs ${OURS}`, (text) => text.match(settled)?.length === 3);
  expect(await cluster.referee.checkSettled()).toEqual([]);
  expect(reboots.splice(0).sort()).toEqual(['node-1', 'node-2', 'node-3']);
  const nodes = await cluster.kubectl('get nodes -o wide');
  expect(nodes.match(new RegExp(` Ready .*Bottlerocket OS ${version}`, 'g'))).toHaveLength(3);
  expect(await cluster.kubectl(`get pods ${OURS} -o json`)).not.toContain('OOMKilled');

  const calls = await Promise.all(cluster.nodes.map((node) => node.logs('client')));
  expect(calls.join('').match(/.*FAILED.*/g)).toBeNull();
  for (const log of calls) expect(log.match(/SERVED/g)!.length).toBeGreaterThan(50);
}

test(
  'the stock manifest updates three real nodes, and their Service fails no request',
  async () => {
    cluster.repository.publish('1.21.0');
    const manifest = await readFile('deploy/brupop.yaml', 'utf8');
    await cluster.kubectl('apply -f -', manifest.replace(/(?<=image: )localhost\/brupop:.*/g, OPERATOR_IMAGE));
    await cluster.kubectl('wait --for=condition=Established --timeout=2m crd --all');
    await expectRolloutTo('1.21.0');
  },
  PATIENCE_MS,
);

test('the API server reaches the conversion webhook through its Service', async () => {
  const shadows = await cluster.kubectl(`get bottlerocketshadows.v1.brupop.bottlerocket.aws ${OURS}`);
  expect(shadows.match(/brs-node-\d +Idle +1\.21\.0/g)).toHaveLength(3);
});

test('every operator pod is ready, and the leader serves its metrics on its pod address', async () => {
  await until(`get deployments ${OURS}`, (text) => text.includes('3/3') && text.includes('2/2'));
  const selector = 'brupop.bottlerocket.aws/component=brupop-controller';
  const addresses = await cluster.kubectl(`get pods ${OURS} -l ${selector} -o jsonpath={.items[*].status.podIP}`);
  const pages = await Promise.all(
    addresses.split(' ').map(async (ip) => (await fetch(`http://${ip}:8080/metrics`)).text()),
  );
  expect(pages.join('').match(/^brupop_hosts_version.*/gm)).toEqual([
    'brupop_hosts_version{bottlerocket_version="1.21.0"} 3',
  ]);
});

test(
  "the agent completes an update within upstream's 50Mi limit, as a user other than root",
  async () => {
    await cluster.kubectl(`annotate configmap brupop-ledger ${OURS} brupop.bottlerocket.aws/paused=test`);
    // New agents check for updates as they start, which saves waiting for the interval.
    cluster.repository.publish('1.22.0');
    const container = { name: 'brupop', resources: { limits: { memory: '50Mi' } } };
    const spec = {
      template: { spec: { securityContext: { runAsUser: 65532, runAsGroup: 65532 }, containers: [container] } },
    };
    await cluster.kubectl(`patch daemonset brupop-agent ${OURS} -p ${JSON.stringify({ spec })}`);
    await cluster.kubectl(`rollout status daemonset brupop-agent ${OURS} --timeout=3m`);
    await cluster.kubectl(`annotate configmap brupop-ledger ${OURS} brupop.bottlerocket.aws/paused-`);
    await expectRolloutTo('1.22.0');
    // The one restart is the reboot.
    const restarts = await cluster.kubectl(
      `get pods ${OURS} -l brupop.bottlerocket.aws/component=agent -o jsonpath={..restartCount}`,
    );
    expect(restarts).toBe('1 1 1');
  },
  PATIENCE_MS,
);
