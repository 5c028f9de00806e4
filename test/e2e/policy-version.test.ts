import { expect, test } from '@jest/globals';
import { Annotation } from '@brupop/models/names';
import { isReady, useCluster } from '../support/cluster.ts';
import { conditionOf, example, usePolicies } from '../support/policies.ts';

// The last test loses node-3 for a while, so the operator stays off it.
const safe = { nodeSelector: { operator: 'here' } };
const cluster = useCluster({
  nodes: [
    { labels: { pool: 'staging', operator: 'here' } },
    { labels: { pool: 'production', operator: 'here' } },
    { labels: { pool: 'production' }, settings: { seed: 1000 } },
  ],
  values: { timeouts: { shieldGrace: '0s' }, placement: { controller: safe, apiserver: safe } },
});
const policies = usePolicies(cluster);
const ALL = ['node-1', 'node-2', 'node-3'];

function expectOwnSettings(node: string) {
  return cluster.waitFor(`the settings of ${node} to be restored`, () => {
    const reply = JSON.stringify(cluster.host(node).handle('GET', '/settings?prefix=updates')).replaceAll('\\', '');
    return reply.includes('"version-lock":"latest"') && reply.includes('"ignore-waves":false');
  });
}

test('brupop#56, #437: pinned by GitOps: nodes go to the version named and no further, and back when the commit is reverted', async () => {
  await policies.release('1.32.0');
  await cluster.apply(example('pinned-by-gitops'));
  const { status } = await cluster.waitForReason('node-1', 'TargetNotOffered');
  expect(status?.message).toContain('1.31.0');
  expect(conditionOf(await policies.status('pinned'), 'Ready')?.status).toBe('False');

  cluster.release('1.31.0');
  await cluster.kubectl('wait', 'brp/pinned', '--for=condition=Ready', '--timeout=120s');
  expect(ALL.map((node) => cluster.host(node).version)).toEqual(['1.31.0', '1.31.0', '1.31.0']);
  expect(await cluster.kubectl('get', 'brp', 'pinned')).toMatch(/pinned +UpToDate +1\.31\.0 +3\/3 +\S/);

  await policies.edit('pinned', { version: { target: '1.20.0', allowDowngrade: false } });
  for (const node of ALL) await cluster.waitForReason(node, 'DowngradeNotAllowed');
  await policies.edit('pinned', { version: { allowDowngrade: true } });
  await cluster.kubectl('wait', 'brp/pinned', '--for=condition=Ready', '--timeout=120s');
  expect(ALL.map((node) => cluster.host(node).version)).toEqual(['1.20.0', '1.20.0', '1.20.0']);

  for (const node of ALL) await expectOwnSettings(node);
  expect(cluster.hostEvents({ event: 'reboot' })).toHaveLength(6);
});

test('a range takes the newest release inside it', async () => {
  cluster.release('1.33.1');
  cluster.release('1.33.2');
  await policies.release('1.34.0');
  await policies.apply('p', ['node-3'], { version: { target: '~1.33' } });
  await cluster.waitForVersion('1.33.2', ['node-3']);
  await policies.status('p', 'UpToDate');
  await expectOwnSettings('node-3');
});

test('karpenter-provider-aws#5382: a denied release is not installed even though it is staged, and its successor is', async () => {
  await policies.release('1.35.0');
  await policies.apply('p', ['node-3'], { version: { target: '~1.35' }, drain: { loadBalancerWait: '1h' } });
  await cluster.waitForReason('node-3', 'LeavingLoadBalancers');
  await policies.apply('p', ['node-3'], { version: { target: '~1.35', deny: ['v1.35.0'] } });
  await cluster.waitForReason('node-3', 'VersionDenied');

  cluster.release('1.35.1');
  await cluster.waitForVersion('1.35.1', ['node-3']);
  expect(policies.rebootedInto('1.35.0')).toEqual([]);
});

test('brupop#693: a release has to age, through a restart of the controller; one withdrawn meanwhile is never installed', async () => {
  const [kept, withdrawn] = [policies.nextVersion(), policies.nextVersion()];
  await policies.apply('p', ['node-3'], { version: { minAge: '7d' } });
  const published = Date.now();
  cluster.release(kept);
  await policies.release(withdrawn);
  await cluster.waitForReason('node-3', 'ReleaseTooNew');
  const firstOffered = () => cluster.shadow('node-3')?.status?.host?.first_offered?.[kept];
  const before = firstOffered();

  cluster.sandbox.repository.withdraw(withdrawn);
  cluster.kill('controller');
  await cluster.waitFor('the withdrawal', () => !cluster.shadow('node-3')?.status?.host?.offered?.includes(withdrawn));
  await policies.edit('p', { priority: 1 });
  await policies.status('p', 'Waiting');
  expect(firstOffered()).toBe(before);

  const minAge = Date.now() - published + 2000;
  await policies.edit('p', { version: { target: kept, minAge: `${minAge}ms` } });
  await cluster.waitForVersion(kept, ['node-3']);
  expect(policies.timeOf('node-3', 'slot')).toBeGreaterThanOrEqual(published + minAge);
  expect(policies.rebootedInto(withdrawn)).toEqual([]);
});

test('brupop#452: a host waits for its wave unless the policy ignores waves, and keeps its own settings', async () => {
  const version = policies.nextVersion();
  cluster.release(version, { wave: 500 });
  await policies.apply('p', ['node-3']);
  await cluster.waitForReason('node-3', 'WaitingForWave');

  await policies.edit('p', { version: { ignoreWaves: true } });
  await cluster.waitForVersion(version, ['node-3']);
  await expectOwnSettings('node-3');
});

test('staging then production: production waits for staging, then for its canary', async () => {
  const version = await policies.release();
  await cluster.patchNode('node-1', { metadata: { annotations: { [Annotation.doNotDisrupt]: 'true' } } });
  await cluster.apply(example('staging-then-production'));
  await cluster.waitForReason('node-1', 'DoNotDisrupt');
  for (const node of ['node-2', 'node-3']) await cluster.waitForReason(node, 'WaitingForPromotion');

  await cluster.patchNode('node-1', { metadata: { annotations: { [Annotation.doNotDisrupt]: null } } });
  await policies.status('production', ({ upToDate, reasons }) => upToDate === 1 && reasons?.WaitingForCanary === 1);
  expect(policies.rebootedInto(version)).toEqual(['node-1', expect.stringMatching(/node-[23]/)]);

  await policies.edit('production', { canary: { soak: 0 } });
  await cluster.waitForVersion(version);
});

test('a failed release halts, and by default the nodes that run it stay on it', async () => {
  const version = await policies.release(undefined, { fault: 'boot-fails' });
  await policies.apply('p', ['node-3']);
  const status = await policies.status('p', 'Halted');
  expect(status.haltedVersions).toEqual([version]);
  await cluster.kubectl('wait', 'brp/p', '--for=condition=Halted', '--timeout=60s');
  await policies.apply('others', ['node-1', 'node-2']);
  await cluster.waitForReason('node-1', 'Halted');
  expect(policies.rebootedInto(version)).toEqual(['node-3']);
});

test('RollBack returns the nodes that answer, outside any window, names the others, and stays down', async () => {
  const previous = cluster.host('node-2').version;
  const version = await policies.release();
  await policies.apply('p', ['node-2', 'node-3']);
  await cluster.waitForVersion(version, ['node-2', 'node-3']);
  await policies.untilAtRest();
  cluster.sandbox.node('node-3').stopKubelet();
  await cluster.waitFor('node-3 to be NotReady', () => !isReady(cluster.node('node-3')!));

  const shut = { days: [new Date(Date.now() + 3 * 86_400_000).toUTCString().slice(0, 3)] };
  await policies.edit('p', { onFailure: 'RollBack', windows: [shut], budget: { maxUnavailable: 2 } });
  const apart = { labelSelector: { matchLabels: { app: 'app' } }, topologyKey: 'kubernetes.io/hostname' };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } };
  const crashing = await cluster.deploy('app', { replicas: 2, spec: { affinity, ...safe } });
  const [pod] = cluster.pods({ app: 'app', node: 'node-2' });
  await cluster.kubectl('annotate', 'pod', pod!.metadata.name, 'sandbox.brupop/exit-code=1');
  await cluster.waitFor('the halt', () => cluster.ledger()?.halts[version]);
  await cluster.delete(crashing);

  await cluster.waitForVersion(previous, ['node-2']);
  await cluster.waitForReason('node-3', 'RollbackUnreachable');
  await policies.status('p', ({ unreachable }) => unreachable?.join() === 'node-3');

  cluster.sandbox.node('node-3').startKubelet();
  await cluster.waitForVersion(previous, ['node-3']);
  await policies.edit('p', { windows: null });
  await policies.status('p', 'Halted');
  for (const node of ['node-2', 'node-3']) await cluster.waitForReason(node, 'Halted');
  expect(policies.rebootedInto(version)).toHaveLength(2);
});
