import { readHistory } from '@brupop/controller/history/read';
import { Annotation } from '@brupop/models/names';
import type { Reason } from '@brupop/models/reasons';
import { PodAnnotation } from '@brupop/sandbox/kubelet/annotations';
import { describe, expect, test } from '@jest/globals';
import { isReady } from '../support/cluster.ts';
import { useWorkers } from '../support/workers.ts';

const workers = useWorkers(4, { values: { timeouts: { crashLoop: '3s' } } });
const { cluster } = workers;

const ALL_AT_ONCE = { budget: { maxUnavailable: 4 } };
const SHORT_HEALTH = { health: { timeout: '2s' } };

const haltOf = (version: string) => cluster.ledger()!.halts[version];
const slotHolders = () => Object.values(cluster.ledger()!.slots).map(({ node }) => node);
const attemptOf = (node: string) => cluster.shadow(node)!.spec.attempt!;

const first = () =>
  cluster.nodes().find(({ metadata }) => metadata.annotations?.[Annotation.priority] === '4')!.metadata.name;

/** Waits until every node that has not tried the version says that it will not, and returns those that have. */
async function reachOf(version: string, cause: Reason) {
  const halt = await cluster.waitFor(`${version} to be halted`, () => haltOf(version));
  expect(halt.cause).toBe(cause);
  await cluster.waitFor('the other nodes to stop', () =>
    cluster
      .labelledNodes()
      .every(
        (node) => workers.rebootedInto(version).includes(node) || cluster.shadow(node)!.status!.reason === 'Halted',
      ),
  );
  return workers.rebootedInto(version);
}

/** A halt does not hold back a newer version. */
async function moveOn() {
  await cluster.waitForVersion(workers.release());
}

/** Replaces a node as an autoscaling group would, with one that goes first. */
async function replace(node: string, priority: number) {
  await cluster.removeNode(node);
  const version = cluster.host(cluster.labelledNodes()[0]!).version;
  const added = await cluster.addNode({ version, annotations: { [Annotation.priority]: String(priority) } });
  await cluster.waitFor(`the agent of ${added} to report`, () => cluster.shadow(added)?.status?.host?.offered);
  return added;
}

describe('a good release', () => {
  test('starts on one node, and each success allows one more at once', async () => {
    await workers.policy(ALL_AT_ONCE);
    const slow = [await workers.slowPod('node-1'), await workers.slowPod('node-2'), await workers.slowPod('node-3')];
    const version = await workers.releaseToAll();
    await slow[0]!.evicted();
    for (const node of ['node-2', 'node-3', 'node-4']) await cluster.waitForReason(node, 'SlowStart');
    expect(slotHolders()).toEqual(['node-1']);

    await slow[0]!.letGo();
    await Promise.all([slow[1]!.evicted(), slow[2]!.evicted()]);
    await cluster.waitFor('node-4 to wait for both', () =>
      cluster.shadow('node-4')!.status!.message!.includes('node-2, node-3'),
    );
    expect(slotHolders().sort()).toEqual(['node-2', 'node-3']);
    await Promise.all(slow.map(({ letGo }) => letGo()));
    await cluster.waitForVersion(version);
  });

  test('brupop#538: leaves an idle fleet and a log without a warning', () => {
    expect(cluster.shadows().map(({ status }) => status!.reason)).toEqual(Array(4).fill('UpToDate'));
    expect(cluster.logs('controller')).not.toMatch(/\b(WARN|ERROR)\b/);
  });

  test('keeps the slot until the evicted workload is ready again', async () => {
    await workers.deploy('web', { nodes: ['node-1'], start: 'never', replicas: 0 });
    await cluster.kubectl('scale', 'deployment', 'web', '--replicas=1');
    const start = async () => {
      const pod = await cluster.waitFor('a new pod', () =>
        cluster.pods({ app: 'web', node: 'node-1' }).find((pod) => !isReady(pod) && !pod.metadata.deletionTimestamp),
      );
      await workers.annotatePod(pod, PodAnnotation.start, '0s');
      await cluster.waitFor('it to be ready', () => cluster.pods({ app: 'web' }).some(isReady));
    };
    await start();
    const version = await workers.releaseToAll();
    await cluster.waitFor('node-1 to name it', () =>
      cluster.shadow('node-1')!.status!.message!.includes('default/web-'),
    );
    expect(cluster.shadow('node-1')!.status!.reason).toBe('CheckingHealth');
    expect([slotHolders(), workers.rebootedInto(version)]).toEqual([['node-1'], ['node-1']]);
    await start();
    await cluster.waitForVersion(version);
  });

  test('is not halted by applications that were crashing before', async () => {
    await workers.deploy('broken', { replicas: 0, exitCode: '1' });
    await workers.deploy('flapping', { replicas: 0, exitCode: '1', run: '400ms' });
    await cluster.kubectl('scale', 'deployment', 'broken', 'flapping', '--replicas=4');
    await cluster.waitFor('crash loops', () => {
      const pods = [...cluster.pods({ app: 'broken' }), ...cluster.pods({ app: 'flapping' })];
      return pods.filter((pod) => pod.status!.containerStatuses![0]!.restartCount >= 3).length === 8;
    });
    const version = workers.release();
    await cluster.waitFor(
      'the end or a halt',
      () => haltOf(version) ?? cluster.shadows().every(({ status }) => status!.current_version === version),
    );
    expect(cluster.ledger()!.halts).toEqual({});
    await cluster.waitForVersion(version);
  });

  test('is not halted by an application that cannot restart on the old version either', async () => {
    await workers.policy({}, 'node-1');
    const remove = await workers.deploy('unpullable', { prefer: 'node-1', start: 'never', replicas: 0 });
    await cluster.kubectl('scale', 'deployment', 'unpullable', '--replicas=1');
    const pod = await cluster.waitFor('its pod', () => cluster.pods({ app: 'unpullable', node: 'node-1' })[0]);
    await workers.annotatePod(pod, PodAnnotation.start, '0s');
    await cluster.waitFor('it to be ready', () => cluster.pods({ app: 'unpullable' }).some(isReady));

    const version = await workers.releaseToAll();
    await cluster.waitFor('node-1 to name it', () => cluster.shadow('node-1')!.status!.message!.includes('unpullable'));
    await workers.policy(SHORT_HEALTH, 'node-1');
    expect((await cluster.waitForReason('node-1', 'Unhealthy')).status!.message).toContain('default/unpullable-');
    await cluster.waitFor('the outcome to be counted', () => Object.values(cluster.ledger()!.slots)[0]!.counted);
    expect(haltOf(version)).toBeUndefined();
    expect(slotHolders()).toEqual(['node-1']);
    await remove();
    await cluster.waitForVersion(version);
    await workers.retry('node-1');
    await cluster.waitFor('its failure to be forgotten', () => cluster.shadow('node-1')!.status!.crash_count === 0);
  });

  test('that is withdrawn after staging is never booted (bottlerocket#4262)', async () => {
    const slow = await workers.slowPod('node-1');
    const version = await workers.releaseToAll();
    await slow.evicted();
    await cluster.waitFor('node-2 to be staged', () => attemptOf('node-2').phase === 'Staged');
    cluster.sandbox.repository.withdraw(version);
    await slow.letGo();
    await cluster.waitFor('every node to let go of it', () =>
      cluster.shadows().every(({ status }) => status!.reason === 'UpToDate'),
    );
    await workers.waitForUncordon('node-1');
    expect(workers.rebootedInto(version)).toEqual([]);
    await moveOn();
  });

  test('that one host cannot download backs that node off, and a retry ends the back-off', async () => {
    cluster.fault('node-1', 'prepare-fails');
    const version = workers.release();
    await cluster.waitFor('the back-off', () => cluster.shadow('node-1')!.status!.message!.includes('Next try after'));
    await cluster.waitForVersion(version, ['node-2', 'node-3', 'node-4']);
    const { status } = cluster.shadow('node-1')!;
    expect(status).toMatchObject({ current_state: 'ErrorReset', reason: 'StageFailed', crash_count: 1 });
    const wait =
      Date.parse(/after (\S+)\.$/.exec(status!.message!)![1]!) -
      Date.parse(status!.state_transition_failure_timestamp!);
    expect(Math.floor(wait / 1000)).toBe(120);

    cluster.fault('node-1', 'none');
    await workers.retry('node-1');
    await cluster.waitForVersion(version, undefined, { timeoutMs: 60_000 });
    expect(cluster.shadow('node-1')!.metadata.annotations?.[Annotation.retry]).toBeUndefined();
  });
});

describe('a bad release', () => {
  test('that cannot boot reaches one node, whatever the budget, and the halt survives a restart', async () => {
    await workers.policy(ALL_AT_ONCE);
    const version = await workers.releaseToAll('boot-fails');
    expect(await reachOf(version, 'WrongVersion')).toEqual(['node-1']);
    await workers.waitForUncordon('node-1');

    cluster.kill('controller');
    await workers.retry('node-1');
    await cluster.waitForReason('node-1', 'Halted');
    expect(workers.rebootedInto(version)).toEqual(['node-1']);
    await moveOn();
  });

  test.each([
    ['a Deployment', { replicas: 8 }, 2],
    ['a Deployment of one', { prefer: 'node-2' }, 2],
    ['a DaemonSet', { kind: 'DaemonSet', replicas: 4 }, 1],
  ] as const)('brupop#590: that crashes the pods of %s stops early', async (_title, options, most) => {
    const remove = await workers.deploy('app', options);
    const version = await workers.releaseToAll('pods-crash');
    expect((await reachOf(version, 'Unhealthy')).length).toBeLessThanOrEqual(most);
    expect(haltOf(version)!.message).toContain('default/app-');
    await remove();
    await moveOn();
  });

  test('bottlerocket#4261: that kills the agent reaches one node, whatever the budget', async () => {
    await workers.policy({ ...ALL_AT_ONCE, ...SHORT_HEALTH });
    const version = await workers.releaseToAll('agent-dead');
    expect(await reachOf(version, 'Unhealthy')).toEqual(['node-1']);
    // Its health check and its crash loop race to halt it, and either names the pod.
    expect(haltOf(version)!.message).toMatch(/brupop-agent-\w{5}/);
    expect(slotHolders()).toEqual(['node-1']);
    await workers.tidy();
    await replace('node-1', 4);
    await cluster.waitFor('the slot to be freed', () => slotHolders().length === 0);
    await moveOn();
  });
});

describe('a node that is lost in its reboot', () => {
  async function lose() {
    const node = first();
    cluster.fault(node, 'never-returns');
    const version = await workers.releaseToAll();
    await cluster.waitFor('the reboot to be noted', () => Object.values(cluster.ledger()!.slots)[0]!.rebooting);
    await cluster.waitFor('it to go down', () => !isReady(cluster.node(node)!));
    return { node, version };
  }

  test('to an announced spot interruption does not halt the release, and brupop#568: its successor starts cleanly', async () => {
    const { node, version } = await lose();
    await cluster.kubectl('taint', 'node', node, 'aws-node-termination-handler/spot-itn=x:NoSchedule');
    const added = await replace(node, 4);
    await cluster.waitFor(
      'the end or a halt',
      () => haltOf(version) ?? cluster.shadows().every(({ status }) => status!.current_version === version),
    );
    expect(haltOf(version)).toBeUndefined();
    await cluster.waitForVersion(version);
    const records = await cluster.waitFor(`the record of ${added}`, async () => {
      const { records } = await readHistory(cluster.client, cluster.namespace);
      return records.some((record) => record.node === added) && records;
    });
    expect(records.findLast((record) => record.node === node)).toMatchObject({
      outcome: 'Cancelled',
      cause: 'Departing',
    });
    expect(records.filter((record) => record.node === added).map(({ outcome }) => outcome)).toEqual(['Succeeded']);
    expect(cluster.logs(cluster.operatorPods('agent', added)[0])).not.toMatch(/\b(FATAL|ERROR)\b/);
  });

  test('and deleted unannounced halts the release, until it is resumed', async () => {
    const { node, version } = await lose();
    await replace(node, 4);
    expect(await reachOf(version, 'Vanished')).toEqual([node]);
    await workers.annotateLedger(Annotation.resume, 'all');
    await cluster.waitForVersion(version);
  });
});

describe('with shorter deadlines', () => {
  test('brupop#123: a host that always falls back is tried three times, and then quarantined', async () => {
    await cluster.setValues({ timeouts: { backoff: '100ms' } });
    const node = first();
    const others = cluster.labelledNodes().filter((other) => other !== node);
    cluster.fault(node, 'boot-fails');
    const version = await workers.releaseToAll();
    expect(await reachOf(version, 'WrongVersion')).toEqual([node]);

    await workers.annotateLedger(Annotation.resume, ` v${version} `);
    await cluster.waitForVersion(version, others);
    await cluster.waitForReason(node, 'Quarantined');
    await workers.waitForUncordon(node);
    expect(workers.rebootedInto(version).filter((each) => each === node)).toHaveLength(3);
    expect(haltOf(version)).toBeUndefined();
    cluster.fault(node, 'none');
    await moveOn();
  });

  test('a release that has succeeded is halted when a second node fails on it', async () => {
    const failing = ['node-3', 'node-4'];
    for (const node of failing) cluster.fault(node, 'boot-fails');
    const version = await workers.releaseToAll();
    const halt = await cluster.waitFor('the halt', () => haltOf(version));
    expect(halt.message).toContain('node-4 failed');
    expect(workers.rebootedInto(version)).toEqual([first(), 'node-2', ...failing]);
    for (const node of failing) cluster.fault(node, 'none');
    await moveOn();
  });

  test('a release that kills the kubelet reaches one node, which keeps its slot and cordon until a retry', async () => {
    await workers.policy(ALL_AT_ONCE);
    const node = first();
    const version = await workers.releaseToAll('kubelet-dead');
    await cluster.waitFor('it to go down', () => !isReady(cluster.node(node)!));
    await cluster.setValues({ timeouts: { reboot: '1s' } }, { wait: false });
    expect(await reachOf(version, 'RebootOverdue')).toEqual([node]);
    expect([slotHolders(), cluster.cordonedNodes()]).toEqual([[node], [node]]);
    await workers.retry(node);
    await cluster.waitFor('the slot to be freed', () => slotHolders().length === 0);
    expect(haltOf(version)).toBeDefined();
  });
});
