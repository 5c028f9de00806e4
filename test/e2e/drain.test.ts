import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import { Annotation } from '@brupop/models/names';
import type { Reason } from '@brupop/models/reasons';
import { describe, expect, test } from '@jest/globals';
import { barePod, isReady } from '../support/cluster.ts';
import { useWorkers } from '../support/workers.ts';

const workers = useWorkers(3);
const { cluster } = workers;

const OTHERS = ['node-2', 'node-3'];

const uids = (app: string, node?: string) => cluster.pods({ app, node }).map(({ metadata }) => metadata.uid);
const terminating = (app: string) => cluster.pods({ app }).find(({ metadata }) => metadata.deletionTimestamp);
const messageOf = async (node: string, reason: Reason) => (await cluster.waitForReason(node, reason)).status!.message;

/** Brings the deadline of node-1's policy forward once its drain is stuck, so that no healthy drain can miss it. */
async function runOutOfTime(stuck: Promise<unknown>) {
  await stuck;
  const remove = await workers.policy({ drain: { timeout: '1s' } }, 'node-1');
  await cluster.waitForReason('node-1', ['DrainBlocked', 'DrainFailed']);
  await remove();
}

const refused = (words: string) =>
  cluster.waitFor(`node-1 to say "${words}" in its drain`, () => {
    const { spec, status } = cluster.shadow('node-1')!;
    return spec.attempt!.phase === 'Draining' && status!.reason !== 'GoesLast' && status!.message!.includes(words);
  });

/** node-1 was given up on: it is back in service unrebooted, and has not held up the others. */
async function expectGivenUp(version: string, reason: Reason, message: RegExp) {
  expect(await messageOf('node-1', reason)).toMatch(message);
  await workers.waitForUncordon('node-1');
  await cluster.waitForVersion(version, OTHERS);
  expect(workers.rebootedInto(version)).toEqual(OTHERS);
}

function attachment(node: string) {
  const spec = { attacher: 'disk.example', nodeName: node, source: { persistentVolumeName: 'data' } };
  return { apiVersion: 'storage.k8s.io/v1', kind: 'VolumeAttachment', metadata: { name: 'data' }, spec };
}

describe('a drain', () => {
  test('leaves DaemonSet, mirror and finished pods, waits for terminating and late ones, and evicts critical ones last', async () => {
    const onNode1 = { spec: { nodeName: 'node-1' } };
    await workers.deploy('daemon', { kind: 'DaemonSet', nodes: ['node-1'], replicas: 1 });
    await workers.deploy('critical', { nodes: ['node-1'], spec: { priorityClassName: 'system-cluster-critical' } });
    await workers.add(
      barePod('mirror', { ...onNode1, annotations: { 'kubernetes.io/config.mirror': 'hash' } }),
      barePod('finished', { exitCode: '0', spec: { nodeName: 'node-1', restartPolicy: 'Never' } }),
    );
    await cluster.waitFor('a pod to finish', () => cluster.pods({ app: 'finished' })[0]?.status?.phase === 'Succeeded');
    const staying = () => ['daemon', 'mirror', 'finished'].flatMap((app) => uids(app));
    const before = staying();
    const slow = await workers.slowPod('node-1');
    const criticalEvicted = workers.revisionOf(() => terminating('critical'));
    const lateEvicted = workers.revisionOf(() => terminating('late'));

    const version = await workers.releaseToAll();
    await slow.evicted();
    const { uid } = cluster.node('node-1')!.metadata;
    const late = barePod('late', onNode1) as { metadata: object };
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name: 'node-1', uid, controller: true }];
    await workers.add({ ...late, metadata: { ...late.metadata, ownerReferences } });
    await cluster.waitFor('the late pod to be evicted', lateEvicted);
    expect([criticalEvicted(), workers.rebootedInto(version)]).toEqual([NaN, []]);

    await slow.letGo();
    await cluster.waitForVersion(version);
    expect(criticalEvicted()).toBeGreaterThan(lateEvicted());
    expect(staying()).toEqual(before);
    expect(before).toHaveLength(3);
  });

  test('keeps a StatefulSet within its budget, although its pods come back under the same names', async () => {
    await workers.deploy('quorum', { kind: 'StatefulSet', replicas: 3, start: '300ms', budget: { minAvailable: 2 } });
    const serving = () =>
      cluster.pods({ app: 'quorum' }).filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp);
    let fewest = 3;
    const stop = workers.later(cluster.onChange(() => (fewest = Math.min(fewest, serving().length))));
    await cluster.waitForVersion(workers.release());
    await stop();
    expect(fewest).toBe(2);
  });

  test('evicts a pod that tolerates the cordon once, and does not chase its replacement', async () => {
    await workers.deploy('tolerant', { nodes: ['node-1'], spec: { tolerations: [{ operator: 'Exists' }] } });
    const seen = new Set(uids('tolerant'));
    const stop = workers.later(cluster.onChange(() => uids('tolerant').forEach((uid) => seen.add(uid))));
    await cluster.waitForVersion(workers.release());
    await stop();
    expect(seen.size).toBe(2);
  });

  test('waits for a budget with the other pods untouched, and goes on when it allows', async () => {
    await workers.deploy('primary', { nodes: ['node-1'], budget: { maxUnavailable: 0 } });
    await workers.deploy('bystander', { nodes: ['node-1'] });
    const version = await workers.releaseToAll();
    expect(await messageOf('node-1', 'WaitingForDisruptionBudget')).toMatch(/default\/primary .* default\/primary-/);
    expect(terminating('bystander')).toBeUndefined();

    const budget = objectPath(Resources.podDisruptionBudgets, 'primary', 'default');
    await cluster.client.patch(budget, { spec: { maxUnavailable: 1 } });
    await cluster.waitForVersion(version);
    expect(workers.rebootedInto(version)).toEqual([...OTHERS, 'node-1']);
    expect(cluster.shadow('node-1')!.status!.crash_count).toBe(0);
  });

  test('waits for volumes to detach', async () => {
    const detach = await workers.add(attachment('node-1'));
    const version = workers.release();
    expect(await messageOf('node-1', 'WaitingForVolumes')).toContain('data');
    expect(workers.rebootedInto(version)).not.toContain('node-1');
    await detach();
    await cluster.waitForVersion(version);
  });
});

describe('a drain is given up', () => {
  test('brupop#650, #594, kured#1129, #303: on a budget that allows nothing, which is named and never overridden', async () => {
    await workers.policy({}, 'node-1');
    const remove = await workers.deploy('database', { nodes: ['node-1'], budget: { maxUnavailable: 0 } });
    await workers.deploy('bystander', { nodes: ['node-1'] });
    const before = [...uids('database'), ...uids('bystander')];
    const named = /PodDisruptionBudget default\/database .* pod default\/database-/;

    const version = await workers.releaseToAll();
    await runOutOfTime(refused('default/database'));
    await expectGivenUp(version, 'DrainBlocked', named);
    await cluster.waitFor('the back-off', () => cluster.shadow('node-1')!.status!.message!.includes('Next try after'));
    expect([...uids('database'), ...uids('bystander')]).toEqual(before);
    await cluster.waitFor('an Event that names the pod and its budget', async () =>
      (await cluster.events()).some(({ reason, message }) => reason === 'UpdateFailed' && named.test(message!)),
    );

    // The back-off is two minutes, and ends with its cause.
    const { id } = cluster.shadow('node-1')!.spec.attempt!;
    await remove();
    await cluster.waitFor('another attempt', () => cluster.shadow('node-1')!.spec.attempt!.id !== id, {
      timeoutMs: 60_000,
    });
    await cluster.waitForVersion(version);
  });

  test('FLUO#188: on a pod that outlasts the deadline', async () => {
    await workers.policy({}, 'node-1');
    const slow = await workers.slowPod('node-1');
    const version = await workers.releaseToAll();
    await runOutOfTime(slow.evicted());
    await expectGivenUp(version, 'DrainFailed', new RegExp(slow.pod.metadata.name));
    await slow.letGo();
    await cluster.waitForVersion(version);
  });

  test('brupop#74: on an eviction that is answered 403', async () => {
    await workers.policy({}, 'node-1');
    const remove = await workers.deploy('guarded', { nodes: ['node-1'] });
    const { name } = cluster.pods({ app: 'guarded' })[0]!.metadata;
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } };
    const allow = await workers.forbid({ resource: 'pods/eviction', operation: 'CREATE', allowed: 'false' }, () =>
      cluster.client.create(objectPath(Resources.pods, name, 'default', 'eviction'), eviction, {
        query: { dryRun: 'All' },
      }),
    );
    const version = await workers.releaseToAll();
    await runOutOfTime(refused('not on my watch'));
    await expectGivenUp(version, 'DrainFailed', new RegExp(`${name}.*not on my watch`));
    await allow();
    await remove();
    await cluster.waitForVersion(version);
  });

  test('on a pod with two budgets, which Kubernetes answers with 500', async () => {
    await workers.policy({}, 'node-1');
    const remove = await workers.deploy('twice', { nodes: ['node-1'], budget: { maxUnavailable: 1 } });
    const spec = { maxUnavailable: 1, selector: { matchLabels: { app: 'twice' } } };
    await workers.add({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name: 'again' }, spec });
    await workers.deploy('bystander', { nodes: ['node-1'] });
    const before = uids('bystander');
    const version = await workers.releaseToAll();
    await runOutOfTime(refused('default/twice'));
    await expectGivenUp(version, 'DrainBlocked', /default\/twice-/);
    expect(uids('bystander')).toEqual(before);
    await remove();
    await cluster.waitForVersion(version);
  });

  test('on pods that name the node, and so keep coming back', async () => {
    const remove = await workers.deploy('pinned', { spec: { nodeName: 'node-1' }, stop: '100ms' });
    const version = await workers.releaseToAll();
    await expectGivenUp(version, 'DrainFailed', /default\/pinned-\w+ keep coming back/);
    await remove();
    await workers.retry('node-1');
    await cluster.waitForVersion(version);
  });
});

describe('a node is passed over, and goes ahead when the obstacle is gone', () => {
  type Undo = () => Promise<unknown>;

  async function patched(patch: object, undo: object): Promise<Undo> {
    await cluster.patchNode('node-1', patch);
    return workers.later(() => cluster.patchNode('node-1', undo));
  }
  const annotated = (key: string) =>
    patched({ metadata: { annotations: { [key]: 'true' } } }, { metadata: { annotations: { [key]: null } } });
  const tainted = (key: string, effect: string) =>
    patched({ spec: { taints: [{ key, effect }] } }, { spec: { taints: null } });

  test.each<[string, Reason, string, () => Promise<Undo>]>([
    [
      "somebody's cordon",
      'CordonedByOther',
      'cordoned',
      () => patched({ spec: { unschedulable: true } }, { spec: { unschedulable: null } }),
    ],
    ['its own annotation', 'DoNotDisrupt', Annotation.doNotDisrupt, () => annotated(Annotation.doNotDisrupt)],
    [
      "a pod with Karpenter's annotation",
      'DoNotDisrupt',
      'default/training-',
      () =>
        workers.deploy('training', { nodes: ['node-1'], annotations: { [Annotation.karpenterDoNotDisrupt]: 'true' } }),
    ],
    ['a bare pod', 'BarePod', 'default/debug', () => workers.add(barePod('debug', { spec: { nodeName: 'node-1' } }))],
    [
      'brupop#705: an autoscaler is removing it',
      'Departing',
      'ToBeDeletedByClusterAutoscaler',
      () => tainted('ToBeDeletedByClusterAutoscaler', 'NoSchedule'),
    ],
    [
      'brupop#500: its agent pod is refused',
      'AgentMissing',
      'No agent',
      async () => {
        const undo = await workers.forbid({ resource: 'pods', operation: 'CREATE', allowed: 'false' }, () =>
          cluster.client.create(collectionPath(Resources.pods, 'default'), barePod('probe'), {
            query: { dryRun: 'All' },
          }),
        );
        const { name } = cluster.operatorPods('agent', 'node-1')[0]!.metadata;
        await cluster.client.delete(objectPath(Resources.pods, name, cluster.namespace));
        await cluster.waitForReason('node-1', 'AgentMissing');
        return async () => {
          await undo();
          // Kubernetes backs off for minutes after so many refusals, unless the DaemonSet changes.
          await cluster.kubectl('annotate', 'daemonset', 'brupop-agent', '-n', cluster.namespace, 'test/nudge=1');
        };
      },
    ],
  ])('%s', async (_title, reason, words, obstruct) => {
    const clear = await obstruct();
    const version = workers.release();
    expect(await messageOf('node-1', reason)).toContain(words);
    await cluster.waitForVersion(version, OTHERS);
    expect(workers.rebootedInto(version)).not.toContain('node-1');
    for (const node of OTHERS) await workers.waitForUncordon(node);
    expect(cluster.cordonedNodes()).toEqual(reason === 'CordonedByOther' ? ['node-1'] : []);
    expect(cluster.shadow('node-1')!.status!.crash_count).toBe(0);
    await clear();
    await cluster.waitForVersion(version);
  });

  test("brupop#483: somebody holds the host's lock", async () => {
    const resume = await workers.pause('until node-1 knows of the release');
    const version = workers.release();
    await cluster.waitFor('the offer', () => cluster.shadow('node-1')!.status!.host!.offered!.includes(version));
    cluster.fault('node-1', 'lock-held');
    await cluster.waitFor('the agent to report it', () => cluster.shadow('node-1')!.status!.host!.busy);
    await resume();
    await cluster.waitForVersion(version, OTHERS);
    expect(await messageOf('node-1', 'HostBusy')).toContain('lock');
    expect(cluster.shadow('node-1')!.status!.crash_count).toBe(0);
    cluster.fault('node-1', 'none');
    await cluster.waitForVersion(version);
  });
});

describe('nothing starts', () => {
  test('kured#804, brupop#14: while the other nodes have no room for the pods', async () => {
    const containers = [{ name: 'main', image: 'registry.example/app:1', resources: { requests: { cpu: '3500m' } } }];
    const remove = await workers.deploy('large', { replicas: 3, spec: { containers } });
    const version = workers.release();
    for (const node of cluster.labelledNodes()) expect(await messageOf(node, 'NoRoom')).toContain('3500m');
    expect(workers.rebootedInto(version)).toEqual([]);
    await remove();
    await cluster.waitForVersion(version);
  });

  test('SUC#163: while a node that went NotReady by itself uses up the budget', async () => {
    cluster.sandbox.node('node-3').stopKubelet();
    const recover = workers.later(() => cluster.sandbox.node('node-3').startKubelet());
    await cluster.waitFor('node-3 to be NotReady', () => !isReady(cluster.node('node-3')!));
    const version = workers.release();
    await cluster.waitFor('node-1 to wait for it', () =>
      cluster.shadow('node-1')!.status!.message!.includes('node-3 (NotReady)'),
    );
    await cluster.waitFor('node-1 to be staged', () => cluster.shadow('node-1')!.spec.attempt!.phase === 'Staged');
    expect(cluster.ledger()!.slots).toEqual({});
    await recover();
    await cluster.waitForVersion(version);
  });
});

test('brupop#775, #739: kubectl tells a drain, a slot and a wave apart, and shows the split of versions', async () => {
  const slow = await workers.slowPod('node-1');
  const resume = await workers.pause('until the first wave has checked');
  const [before, version] = [cluster.host('node-3').version, workers.release()];
  cluster.release(version, { wave: 2 });
  for (const node of ['node-1', 'node-2']) await cluster.waitForReason(node, 'Paused');
  await resume();
  await slow.evicted();
  await cluster.waitFor('three reasons', async () =>
    /node-1 .* Draining .*\n.*node-2 .* WaitingForSlot .*node-1.*\n.*node-3 .* WaitingForWave /.test(
      await cluster.kubectl('get', 'brs', '-n', cluster.namespace),
    ),
  );
  await slow.letGo();
  await cluster.waitFor('the split', async () => {
    const versions = await cluster.kubectl('get', 'brp', 'default', '-o', 'jsonpath={.status.versions}');
    return versions === JSON.stringify({ [before]: 1, [version]: 2 });
  });
  cluster.release(version);
  await cluster.waitForVersion(version);
});

test('roadmap#1531: a priority decides the order', async () => {
  const prioritise = (value: string) =>
    cluster.patchNode('node-3', { metadata: { annotations: { [Annotation.priority]: value } } });
  await prioritise('9');
  workers.later(() => prioritise('1'));
  const version = await workers.releaseToAll();
  await cluster.waitForVersion(version);
  expect(workers.rebootedInto(version)).toEqual(['node-3', 'node-1', 'node-2']);
});

test('the wait for a volume has an end', async () => {
  await cluster.setValues({ timeouts: { volumeDetach: '1s' } });
  await workers.add(attachment('node-1'));
  await cluster.waitForVersion(workers.release());
  const { drained, permitted } = cluster.shadow('node-1')!.spec.attempt!.times;
  expect(Date.parse(permitted!) - Date.parse(drained!)).toBeGreaterThanOrEqual(1000);
});
