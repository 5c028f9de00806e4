import { expect, test } from '@jest/globals';
import { PENDING_TAINT } from '@brupop/models/names';
import { useCluster } from '../support/cluster.ts';
import { conditionOf, example, statusTime, usePolicies } from '../support/policies.ts';

// The operator has the last node to itself, so that it is not moved in every test.
const own = { nodeSelector: { 'kubernetes.io/hostname': 'node-7' } };
const cluster = useCluster({
  nodes: [{}, {}, {}, {}, {}, {}, { labelled: false }],
  zones: 2,
  values: { timeouts: { shieldGrace: '0s' }, placement: { controller: own, apiserver: own } },
});
const policies = usePolicies(cluster);
const ALL = ['node-1', 'node-2', 'node-3', 'node-4', 'node-5', 'node-6'];
const [HOUR, DAY] = [3_600_000, 86_400_000];

const slotHolders = () => Object.values(cluster.ledger()?.slots ?? {}).map(({ node }) => node);
const tainted = () =>
  ALL.filter((node) =>
    cluster.node(node)?.spec?.taints?.some(({ key, effect }) => key === PENDING_TAINT && effect === 'PreferNoSchedule'),
  );
const timeOfDay = (time: number) => new Date(time).toISOString().slice(11, 19);

/** The largest value that `measure` has while `action` runs. */
async function peak(measure: () => number, action: () => Promise<void>): Promise<number> {
  let most = 0;
  const stop = cluster.onChange(() => (most = Math.max(most, measure())));
  await action().finally(stop);
  return most;
}

test('MCO#3009: zone by zone: several nodes go at once, but all of one zone', async () => {
  const version = await policies.release();
  const zones = () =>
    new Set(slotHolders().map((node) => cluster.node(node)?.metadata.labels?.['topology.kubernetes.io/zone'])).size;
  const most = await peak(zones, async () => {
    // Nodes that have proved the version lift the slow start.
    await policies.apply('first', ['node-1', 'node-2'], { priority: 1 });
    await cluster.waitForVersion(version, ['node-1', 'node-2']);
    await cluster.apply(`${example('zone-by-zone')}  health: {soak: 1h}\n`);
    const { slotHolders } = await policies.status(
      'zone-by-zone',
      ({ reasons }) => reasons?.Soaking === 2 && reasons.WaitingForZone === 2,
    );
    expect(['node-3,node-5', 'node-4,node-6']).toContain(slotHolders?.toSorted().join());
    await cluster.apply(example('zone-by-zone'));
    await cluster.waitForVersion(version);
  });
  expect(most).toBe(1);
});

test('a percentage is rounded down, and the status follows the rollout to its end', async () => {
  const version = await policies.release();
  const most = await peak(
    () => slotHolders().length,
    async () => {
      await policies.apply('p', ALL, { budget: { maxUnavailable: '45%' }, canary: { nodes: 2, soak: '1h' } });
      const soaking = await policies.status(
        'p',
        ({ upToDate, reasons }) => upToDate === 2 && reasons?.WaitingForCanary === 4,
      );
      expect(soaking).toMatchObject({ version, progress: '2/6', nodes: 6, versions: { [version]: 2 } });
      expect(policies.rebootedInto(version)).toHaveLength(2);

      await policies.edit('p', { canary: { soak: '1s' }, health: { soak: '1h' } });
      const busy = await policies.status('p', ({ reasons }) => reasons?.Soaking === 2 && reasons.WaitingForSlot === 2);
      expect(busy).toMatchObject({ phase: 'Updating', states: { MonitoringUpdate: 2 } });
      expect(busy.slotHolders?.toSorted()).toEqual(slotHolders().toSorted());
      expect(Date.parse(busy.estimatedFinish!)).toBeGreaterThan(policies.timeOf(busy.slotHolders![0]!, 'slot'));
      expect(
        busy.conditions?.map(({ type, status, observedGeneration }) => [type, status, observedGeneration]).sort(),
      ).toEqual([
        ['Halted', 'False', 2],
        ['Progressing', 'True', 2],
        ['Ready', 'False', 2],
      ]);

      await policies.edit('p', { health: null });
      await cluster.kubectl('wait', 'brp/p', '--for=condition=Ready', '--timeout=120s');
    },
  );
  expect(most).toBe(2);
  const done = await policies.status('p');
  expect(done).toMatchObject({ phase: 'UpToDate', progress: '6/6' });
  expect(conditionOf(done, 'Progressing')?.status).toBe('False');
});

test('policies without a budget share one', async () => {
  const version = await policies.release();
  await policies.apply('first', ['node-1']);
  await cluster.waitForVersion(version, ['node-1']);
  await policies.apply('a', ['node-2'], { health: { soak: '1h' } });
  await cluster.waitForReason('node-2', 'Soaking');
  await policies.apply('b', ['node-3']);
  await cluster.waitForReason('node-3', 'WaitingForSlot');

  await policies.edit('b', { budget: { maxUnavailable: 1 } });
  await cluster.waitForVersion(version, ['node-3']);
  expect(slotHolders()).toContain('node-2');
});

test('kured#620: the most outdated node goes first', async () => {
  const between = await policies.release();
  await policies.apply('p', ['node-1']);
  await cluster.waitForVersion(between, ['node-1']);
  await policies.reset();

  const version = await policies.release();
  await policies.apply('p', ['node-1', 'node-6']);
  await cluster.waitForVersion(version, ['node-1', 'node-6']);
  expect(policies.rebootedInto(version)).toEqual(['node-6', 'node-1']);
});

test('brupop#45: a young node waits until it is old enough', async () => {
  const version = await policies.release();
  await policies.apply('p', ['node-1'], { minNodeAge: '1d' });
  await cluster.waitForReason('node-1', 'NodeTooNew');

  const born = Date.parse(cluster.node('node-1')!.metadata.creationTimestamp!);
  const age = Date.now() - born + 1500;
  await policies.edit('p', { minNodeAge: `${age}ms` });
  await cluster.waitForVersion(version, ['node-1']);
  expect(policies.timeOf('node-1', 'slot')).toBeGreaterThanOrEqual(born + age);
});

test('MCO#2059: waiting nodes are tainted only while the rollout is active', async () => {
  await policies.release();
  const nodes = ['node-2', 'node-3', 'node-4'];
  await policies.apply('p', nodes, { health: { soak: '1h' } });
  await policies.status('p', ({ reasons }) => reasons?.Soaking === 1);
  const waiting = nodes.filter((node) => !slotHolders().includes(node)).join();

  const shut = [{ start: timeOfDay(Date.now() + 3 * HOUR), duration: '1h' }];
  for (const stop of [{ paused: true }, { windows: shut }]) {
    await policies.edit('p', { paused: null, windows: null });
    await cluster.waitFor('the taints', () => tainted().join() === waiting);
    await policies.edit('p', stop);
    await cluster.waitFor('the taints to go', () => tainted().length === 0);
  }
});

test('brupop#591, zincati#1014: a window opens by itself; when it shuts, the node under way finishes and the next does not start', async () => {
  const version = await policies.release();
  const nodes = ['node-5', 'node-6'];
  const opens = Math.ceil(Date.now() / 1000) * 1000 + 2000;
  const window = { start: timeOfDay(opens + 9 * HOUR), duration: '1h', timeZone: 'Asia/Tokyo' };
  await policies.apply('p', nodes, { windows: [window], health: { soak: '1h' } });
  const { slotHolders: [first = ''] = [] } = await policies.status('p', ({ reasons }) => reasons?.Soaking === 1);
  const second = nodes.find((node) => node !== first)!;
  // The policy's status can be written before the shadow.
  const healthy = await cluster.waitFor('the soak to begin', () => policies.timeOf(first, 'healthy'));
  expect(policies.timeOf(first, 'slot')).toBeGreaterThanOrEqual(opens);

  // The slot is freed a second after the window has shut.
  const closes = Date.now() + 1500;
  await policies.edit('p', {
    windows: [{ ...window, duration: `${closes - opens}ms` }],
    health: { soak: `${closes + 1000 - healthy}ms` },
  });
  await cluster.waitForVersion(version, [first]);
  await policies.untilAtRest();
  await cluster.waitForReason(second, 'OutsideWindow');
  expect(await policies.status('p', 'Waiting')).toMatchObject({ nextOpening: statusTime(opens + DAY) });
  expect(policies.rebootedInto(version)).toEqual([first]);
});

test('a freeze holds a node back until it ends', async () => {
  const version = await policies.release();
  const freeze = { from: '2020-01-01', until: '2099-12-31', reason: 'peak sales' };
  await policies.apply('p', ['node-1'], { freezes: [freeze] });
  expect((await cluster.waitForReason('node-1', 'Frozen')).status?.message).toContain('peak sales');
  await policies.status('p', ({ nextOpening }) => nextOpening === '2100-01-01T00:00:00Z');

  const ends = Math.ceil(Date.now() / 1000) * 1000 + 1000;
  await policies.edit('p', { freezes: [{ ...freeze, until: new Date(ends).toISOString() }] });
  await cluster.waitForVersion(version, ['node-1']);
  expect(policies.timeOf('node-1', 'slot')).toBeGreaterThanOrEqual(ends);
});

test('weekend nights: a new release waits, and the status shows the end of a Berlin weekend night', async () => {
  const version = await policies.release();
  await cluster.apply(example('weekend-nights'));
  await cluster.waitForReason('node-1', ['ReleaseTooNew', 'OutsideWindow', 'Frozen']);
  const { nextClosing, inForce } = await policies.status('weekend-nights', ({ nextClosing }) => nextClosing);
  expect(inForce).toMatchObject({ 'version.minAge': '7d', windows: 'Sat,Sun 22:00 for 6h Europe/Berlin' });
  const inBerlin = { timeZone: 'Europe/Berlin', weekday: 'short', hour: '2-digit', minute: '2-digit' } as const;
  // 03:00 on the night that the clocks go back.
  expect(new Date(nextClosing!).toLocaleString('en-GB', inBerlin)).toMatch(/^(Sun|Mon),? 0[34]:00$/);
  expect(policies.rebootedInto(version)).toEqual([]);
});
