import { objectPath, Resources } from '@brupop/kube/paths';
import { Annotation, INTERFACE_VERSION, Label, LEDGER_NAME, PENDING_TAINT, shadowName } from '@brupop/models/names';
import { describe, expect, test } from '@jest/globals';
import { isReady } from '../support/cluster.ts';
import { useWorkers } from '../support/workers.ts';

const workers = useWorkers(3, {
  durations: { slowShutdown: 3_600_000 },
  values: { exclude_from_lb_wait_time_in_sec: '1' },
});
const { cluster } = workers;

const NO_WAIT = { drain: { loadBalancerWait: '0s' } };
const SHIELDS = { karpenter: 'true', autoscaler: 'true' };

/** Whoever put them there. Those that are absent are undefined, which `toEqual` ignores. */
function marksOn(name: string) {
  const { metadata, spec } = cluster.node(name)!;
  return {
    cordon: spec?.unschedulable,
    loadBalancer: metadata.labels![Label.excludeFromLoadBalancers],
    karpenter: metadata.annotations![Annotation.karpenterDoNotDisrupt],
    autoscaler: metadata.annotations![Annotation.autoscalerScaleDownDisabled],
    taint: spec?.taints?.find(({ key }) => key === PENDING_TAINT)?.effect,
  };
}

async function untilOursAreGone(...nodes: string[]) {
  await cluster.waitFor('our marks to go', () =>
    nodes.every((node) => !cluster.node(node)!.metadata.annotations![Annotation.marks]),
  );
}

async function expectCleanFinish(version: string) {
  await cluster.waitForVersion(version);
  const nodes = cluster.labelledNodes();
  await untilOursAreGone(...nodes);
  expect(nodes.map(marksOn)).toEqual(nodes.map(() => ({})));
}

/** Holds node-1 in its drain. Only node-1 waits for load balancers, to save time. */
async function midDrain() {
  await workers.policy(NO_WAIT);
  await workers.policy({ priority: 1 }, 'node-1');
  const slow = await workers.slowPod('node-1');
  const version = await workers.releaseToAll();
  await slow.evicted();
  await cluster.waitFor('the cordon', () => marksOn('node-1').cordon);
  return { version, letGo: slow.letGo };
}

/** Holds node-1 between the host's accepting the reboot and its going down. */
async function midReboot() {
  await workers.policy(NO_WAIT);
  cluster.fault('node-1', 'slow-shutdown');
  const version = await workers.releaseToAll();
  await cluster.waitFor('the reboot request', () => workers.rebootedInto(version).length);
  await cluster.waitForReason('node-1', 'Rebooting');
  await cluster.waitFor('the cordon', () => marksOn('node-1').cordon);
  const land = workers.later(() => {
    cluster.fault('node-1', 'none');
  });
  return { version, land };
}

describe('marks go on', () => {
  test('brupop#798, #156: shields and the load-balancer label first, then the full wait, then evictions', async () => {
    const shielded = workers.revisionOf(() => marksOn('node-1').karpenter === 'true' && cluster.node('node-1'));
    const evicted = workers.revisionOf(() =>
      cluster.pods({ node: 'node-1' }).find((pod) => pod.metadata.deletionTimestamp),
    );
    const excluded = workers.revisionOf(() => marksOn('node-1').loadBalancer === 'true' && cluster.node('node-1'));
    const cordoned = workers.revisionOf(() => marksOn('node-1').cordon && cluster.node('node-1'));
    const slow = await workers.slowPod('node-1');
    const version = await workers.releaseToAll();
    await slow.evicted();
    await cluster.waitFor('the cordon', cordoned);

    expect(marksOn('node-1')).toEqual({ cordon: true, loadBalancer: 'true', ...SHIELDS });
    expect(Math.max(shielded(), excluded())).toBeLessThan(cordoned());
    expect(cordoned()).toBeLessThan(evicted());
    await slow.letGo();
    await expectCleanFinish(version);
    const { times } = cluster.shadow('node-1')!.spec.attempt!;
    expect(Date.parse(times.cordoned!) - Date.parse(times.excluded!)).toBeGreaterThanOrEqual(1000);
  });

  test('kured#1309, MCO#2059: an updated node stays shielded, and those to come are tainted until a pause', async () => {
    await workers.policy(NO_WAIT);
    const slow = await workers.slowPod('node-2');
    const version = await workers.releaseToAll();
    await slow.evicted();
    await cluster.waitFor('the taint', () => marksOn('node-3').taint);
    expect([marksOn('node-1'), marksOn('node-3')]).toEqual([SHIELDS, { taint: 'PreferNoSchedule' }]);

    const resume = await workers.pause('for a look');
    await untilOursAreGone('node-1', 'node-2', 'node-3');
    expect(marksOn('node-3')).toEqual({});
    await slow.letGo();
    await resume();
    await expectCleanFinish(version);
  });
});

describe("somebody else's marks stay", () => {
  test('brupop#798, #156: a label, annotations and a taint that were there before', async () => {
    const theirs = (label: string | null, karpenter: string | null, autoscaler: string | null, taints: object[]) => ({
      metadata: {
        labels: { [Label.excludeFromLoadBalancers]: label },
        annotations: {
          [Annotation.karpenterDoNotDisrupt]: karpenter,
          [Annotation.autoscalerScaleDownDisabled]: autoscaler,
        },
      },
      spec: { taints },
    });
    const taints = [{ key: 'team', value: 'a', effect: 'PreferNoSchedule' }];
    await cluster.patchNode('node-1', theirs('', 'true', 'false', taints));
    workers.later(() => cluster.patchNode('node-1', theirs(null, null, null, [])));
    const { version, letGo } = await midDrain();
    expect(marksOn('node-1').autoscaler).toBe('true');
    await letGo();
    await cluster.waitForVersion(version);
    await untilOursAreGone('node-1');
    expect(marksOn('node-1')).toEqual({ loadBalancer: '', karpenter: 'true', autoscaler: 'false' });
    expect(cluster.node('node-1')!.spec!.taints).toEqual(taints);
  });

  test('a cordon that replaced ours while the node was rebooting and the controller was not looking', async () => {
    const { version, land } = await midReboot();
    cluster.freeze('controller');
    try {
      await cluster.patchNode('node-1', { spec: { unschedulable: null } });
      await cluster.patchNode('node-1', { spec: { unschedulable: true } });
    } finally {
      cluster.thaw('controller');
    }
    workers.later(() => cluster.patchNode('node-1', { spec: { unschedulable: null } }));
    await land();
    await cluster.waitForVersion(version);
    await untilOursAreGone('node-1');
    expect(marksOn('node-1')).toEqual({ cordon: true });
  });
});

describe('ours come off', () => {
  test('when the label is removed in mid-drain, and the shadow goes too', async () => {
    const { version, letGo } = await midDrain();
    const label = (value: string | null) =>
      cluster.patchNode('node-1', { metadata: { labels: { [Label.interfaceVersion]: value } } });
    await label(null);
    await untilOursAreGone('node-1');
    await cluster.waitFor('the shadow to go', () => !cluster.shadow('node-1'));
    expect(marksOn('node-1')).toEqual({});
    expect(workers.rebootedInto(version)).not.toContain('node-1');
    await letGo();
    await label(INTERFACE_VERSION);
    await cluster.waitFor('the shadow to return', () => cluster.shadow('node-1'));
    await expectCleanFinish(version);
  });

  test('when somebody uncordons the node in mid-drain, which ends the attempt', async () => {
    const { version, letGo } = await midDrain();
    await cluster.kubectl('uncordon', 'node-1');
    await cluster.waitForReason('node-1', 'Interrupted');
    await letGo();
    await cluster.waitForVersion(version, ['node-2', 'node-3']);
    await untilOursAreGone('node-1');
    expect(marksOn('node-1')).toEqual({});
    expect(workers.rebootedInto(version)).not.toContain('node-1');
    await workers.retry('node-1');
    await expectCleanFinish(version);
  });

  test('kured#955: when the shadow, the ledger and the controller are all lost in mid-reboot', async () => {
    const { version, land } = await midReboot();
    const { uid } = cluster.shadow('node-1')!.metadata;
    cluster.freeze('controller');
    await cluster.client.delete(objectPath(Resources.shadows, shadowName('node-1'), cluster.namespace));
    await cluster.client.delete(objectPath(Resources.configMaps, LEDGER_NAME, cluster.namespace));
    cluster.kill('controller');
    await cluster.waitFor('the attempt to be taken up', () => {
      const shadow = cluster.shadow('node-1')!;
      return shadow.metadata.uid !== uid && shadow.status!.host && shadow.status!.reason === 'Rebooting';
    });
    expect(cluster.cordonedNodes()).toEqual(['node-1']);
    await land();
    await expectCleanFinish(version);
    expect(workers.rebootedInto(version)).toEqual(['node-1', 'node-2', 'node-3']);
  });

  test('brupop#691: when the uncordon is refused for a while', async () => {
    const { version, land } = await midReboot();
    const allowed = '!has(oldObject.spec.unschedulable) || has(object.spec.unschedulable)';
    const probe = () =>
      cluster.client.patch(
        objectPath(Resources.nodes, 'node-1'),
        { spec: { unschedulable: null } },
        { query: { dryRun: 'All' } },
      );
    const allow = await workers.forbid({ resource: 'nodes', operation: 'UPDATE', allowed }, probe);
    await land();
    await cluster.waitFor('the refusal', () => cluster.logs('controller').includes('not on my watch'));
    expect(cluster.cordonedNodes()).toEqual(['node-1']);
    await allow();
    await expectCleanFinish(version);
  });

  test('brupop#630: only once a slow reboot has landed, although the agent restarts meanwhile', async () => {
    const { version, land } = await midReboot();
    const [agent] = cluster.operatorPods('agent', 'node-1');
    const logged = cluster.logs(agent).length;
    cluster.kill(agent!);
    await cluster.waitFor('the agent to be back', () => {
      const [pod] = cluster.operatorPods('agent', 'node-1');
      const { restartCount } = pod!.status!.containerStatuses![0]!;
      return (
        restartCount > agent!.status!.containerStatuses![0]!.restartCount &&
        isReady(pod!) &&
        cluster.logs(agent).length > logged
      );
    });
    expect(cluster.shadow('node-1')!.status!.reason).toBe('Rebooting');
    expect(cluster.cordonedNodes()).toEqual(['node-1']);
    await land();
    await expectCleanFinish(version);
    expect(workers.rebootedInto(version)).toEqual(['node-1', 'node-2', 'node-3']);
  });
});

describe('brupop#588: a pause', () => {
  test('ends a drain, survives a restart, and lets nothing start until it is lifted', async () => {
    const { version, letGo } = await midDrain();
    const resume = await workers.pause('incident 42');
    await untilOursAreGone('node-1');
    await letGo();
    cluster.kill('controller');
    // Only the restarted controller can have written this message.
    await workers.annotateLedger(Annotation.paused, 'incident 43');
    await cluster.waitFor('every node to give the reason', () =>
      cluster.shadows().every(({ status }) => status!.reason === 'Paused' && status!.message!.includes('incident 43')),
    );
    expect([cluster.cordonedNodes(), workers.rebootedInto(version)]).toEqual([[], []]);
    await resume();
    await expectCleanFinish(version);
  });

  test('lets a claimed reboot finish, and uncordons that node', async () => {
    const { version, land } = await midReboot();
    const resume = await workers.pause('incident 44');
    await cluster.waitForReason('node-2', 'Paused');
    expect(cluster.cordonedNodes()).toEqual(['node-1']);
    await land();
    await cluster.waitForVersion(version, ['node-1']);
    await untilOursAreGone('node-1');
    expect([cluster.cordonedNodes(), workers.rebootedInto(version)]).toEqual([[], ['node-1']]);
    await resume();
    await expectCleanFinish(version);
  });
});
