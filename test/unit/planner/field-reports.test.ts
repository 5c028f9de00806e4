import type { PodView } from '@brupop/controller/fleet/fleet';
import { gateKey } from '@brupop/controller/plan/gates';
import type { Attempt } from '@brupop/models/attempt';
import { Release } from '@brupop/models/ledger';
import { Annotation } from '@brupop/models/names';
import type { PolicySpec } from '@brupop/models/policy';
import { describe, expect, test } from '@jest/globals';
import { ago, attemptId, cordoned, KIND, MINUTE, NEW, type NodeSetup, NOW, OLD, Scene, STAGED } from './scene.ts';

const HOUR = 60 * MINUTE;
const NEWER = '1.22.0';
/** NOW is noon. */
const NIGHTS: PolicySpec = { windows: [{ start: '02:00', duration: '2h' }] };
const HALT = { since: ago(MINUTE), cause: 'Unhealthy', message: 'c failed.' };
const REQUESTED = {
  claim: { attempt: attemptId('a'), boot_id: 'boot-1', stage: 'RebootRequested', time: ago(1000) },
} as const;
const NO_BASELINE = { workloads: [], daemons: [], blocked: [], tolerating: [] };

const proved = (successes: number) => Release.parse({ successes: { [KIND]: successes } });
const many = (count: number, setup: (index: number) => NodeSetup) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`n${index}`, setup(index)]));

/** Back on NEW since a minute ago, and uncordoned. */
function monitoring(more: Partial<Attempt> = {}): NodeSetup {
  const times = { started: ago(3 * MINUTE), cordoned: ago(2 * MINUTE), returned: ago(MINUTE) };
  return { slot: {}, node: { bootId: 'boot-2', version: NEW }, attempt: { phase: 'Monitoring', times, ...more } };
}

describe('windows', () => {
  test.each([NEW, OLD])(
    'brupop#691: our cordon is lifted outside a window, from a node that is back on %s',
    (version) => {
      const a = cordoned('a', { phase: 'Rebooting' }, { status: REQUESTED, node: { bootId: 'boot-2', version } });
      const outcome = new Scene({ a, b: STAGED }).policy(NIGHTS).plan();
      expect([outcome.uncordons('a'), outcome.reason('b')]).toEqual([true, 'OutsideWindow']);
    },
  );

  test('brupop#691: so is a cordon that has outlived its attempt', () => {
    const a = cordoned('a', { phase: 'Ended', outcome: 'Failed', cause: 'DrainFailed' });
    const outcome = new Scene({ a, b: STAGED }).policy(NIGHTS).plan();
    expect([outcome.uncordons('a'), outcome.reason('b')]).toEqual([true, 'OutsideWindow']);
  });

  test('kured#620: after a newer release, the next window begins with the nodes that the last did not reach', () => {
    const host = { offered: [NEWER, NEW, OLD] };
    const scene = new Scene(many(100, (index) => ({ host, node: { version: index < 40 ? NEW : OLD } }))).policy(NIGHTS);
    expect(scene.plan().attempt('n40')).toBeUndefined();
    const night = scene.plan(NOW + 14 * HOUR);
    const names = [...scene.state.nodes.keys()];
    expect(night.plan.queue).toEqual([...names.slice(40), ...names.slice(0, 40)]);
    expect(night.attempt('n40')?.version).toBe(NEWER);
  });

  test.each([
    ['2027-03-28T00:59:59Z', []],
    ['2027-03-28T01:00:00Z', ['a']],
    ['2027-03-28T02:00:00Z', []],
    ['2027-10-30T23:59:59Z', []],
    ['2027-10-31T00:00:00Z', ['a']],
    ['2027-10-31T01:59:59Z', ['a']],
    ['2027-10-31T02:00:00Z', []],
  ])('karpenter#3074, #2183: 02:00 to 04:00 in Berlin, as the clocks change, at %s starts %j', (time, holders) => {
    const windows = [{ start: '02:00', duration: '2h', timeZone: 'Europe/Berlin' }];
    expect(new Scene({ a: STAGED }).policy({ windows }).plan(Date.parse(time)).holders).toEqual(holders);
  });

  test.each<[string, NodeSetup, boolean]>([
    ['stays open for a node that can start', STAGED, true],
    ['shuts on a node that somebody has cordoned', { node: { unschedulable: true } }, false],
    ['shuts on a node with no agent', { agent: false }, false],
    ['shuts on a busy host', { host: { busy: true } }, false],
  ])('a cron trigger that has fired %s', (_, a, open) => {
    const scene = new Scene({ a });
    scene.defaults.cron = '0 0 11 * * * *';
    scene.ledger.triggered = ago(HOUR);
    expect(scene.plan().ledger.triggered !== undefined).toBe(open);
  });
});

describe('the estimated finish of five nodes that take ten minutes each', () => {
  const canary = { nodes: 1, soak: '1h' };
  const windows = [{ start: '12:00', duration: '20m' }];
  const longer = [{ start: '12:00', duration: '1h' }];
  test.each<[PolicySpec, string]>([
    [{}, '2027-03-01T12:50:00Z'],
    [{ canary }, '2027-03-01T13:50:00Z'],
    [{ windows: longer }, '2027-03-01T12:50:00Z'],
    [{ windows }, '2027-03-03T12:10:00Z'],
    [{ canary, windows: longer }, '2027-03-02T12:40:00Z'],
    [{ canary: { nodes: 1, soak: '24h' }, windows: longer }, '2027-03-02T12:50:00Z'],
  ])('under %j is %s', (spec, finish) => {
    const a = cordoned('a', { phase: 'Draining' }, { slot: { since: ago(0) } });
    const scene = new Scene({ a, ...many(4, () => STAGED) }).policy(spec);
    scene.ledger.slot_ms.default = 10 * MINUTE;
    expect(scene.plan().plan.policies[0]?.status.estimatedFinish).toBe(finish);
  });
});

describe('who may start', () => {
  test.each<[string, string[], NodeSetup]>([
    ['healthy', ['b'], {}],
    ['NotReady', [], { node: { ready: false } }],
    ['without its agent', [], { agent: false }],
  ])('after its soak, a canary that is %s lets %j go', (_, holders, setup) => {
    const scene = new Scene({ a: { ...setup, node: { version: NEW, ...setup.node } }, b: STAGED });
    scene.policy({ canary: { nodes: 1, soak: '1h' } }).ledger.releases[NEW] = {
      ...proved(1),
      canaries: { default: { successes: 1, soaking_since: ago(2 * HOUR) } },
    };
    const outcome = scene.plan();
    expect(outcome.holders).toEqual(holders);
    expect(outcome.reason('b') === 'WaitingForCanary').toBe(holders.length === 0);
  });

  test('kured#804: cordoned nodes are no room', () => {
    const planned = (unschedulable: boolean) =>
      new Scene({ a: STAGED, b: { node: { version: NEW, unschedulable } } })
        .pod('web', 'a', { requests: { cpuMillis: 100, memoryBytes: 0 } })
        .plan();
    expect([planned(true).reason('a'), planned(true).holders]).toEqual(['NoRoom', []]);
    expect(planned(false).holders).toEqual(['a']);
  });

  test.each([
    [true, 'HostBusy'],
    [undefined, 'WaitingForWave'],
  ] as const)('brupop#483: with busy %s, a host that has not been offered the release is %s', (busy, reason) => {
    const outcome = new Scene({ a: { host: { offered: [OLD], busy } }, b: {} }).plan();
    expect([outcome.reason('a'), outcome.attempt('a')]).toEqual([reason, undefined]);
  });

  test('brupop#45: outdated nodes that have just joined are left alone, and the older one goes', () => {
    const young = many(3, () => ({ node: { createdAt: NOW - MINUTE } }));
    const outcome = new Scene({ ...young, old: STAGED }).policy({ minNodeAge: '1h' }).plan();
    expect(outcome.holders).toEqual(['old']);
    for (const name of Object.keys(young))
      expect([outcome.reason(name), outcome.attempt(name)]).toEqual(['NodeTooNew', undefined]);
  });

  test('brupop#452: an expedited version goes ahead of its wave, within its budget', () => {
    const waiting = new Scene({ a: { host: { offered: [OLD] } } });
    const staged = new Scene(many(5, () => ({ ...STAGED, host: { offered: [OLD], staged: NEW } })));
    expect(waiting.plan().attempt('a')).toBeUndefined();
    for (const scene of [waiting, staged]) {
      scene.annotations[Annotation.expedite] = JSON.stringify({ version: NEW, maxUnavailable: 2, expires: ago(-HOUR) });
      scene.ledger.releases[NEW] = proved(9);
    }
    expect(waiting.plan().attempt('a')).toMatchObject({ version: NEW, ignore_waves: true });
    expect(staged.plan().holders).toHaveLength(2);
  });

  test('brupop#739: a named version holds although some hosts are offered a newer one', () => {
    const scene = new Scene({ a: {}, b: { host: { offered: [NEWER, NEW, OLD] } } });
    const versions = () => ['a', 'b'].map((name) => scene.plan().attempt(name)?.version);
    expect(versions()).toEqual([NEW, NEWER]);
    scene.policy({ version: { target: NEW } });
    expect(versions()).toEqual([NEW, NEW]);
  });

  test('SUC#77: of 50 nodes two get a slot, and a new leader whose shadows lag gives out no more', () => {
    const fifty = () => {
      const scene = new Scene(many(50, () => STAGED));
      scene.defaults.max_concurrent = 2;
      scene.ledger.releases[NEW] = proved(9);
      return scene;
    };
    const first = fifty().plan();
    expect(first.holders).toEqual(['n0', 'n1']);

    // Other nodes now rank first, and no shadow shows that it has a slot.
    const successor = fifty().pod('db-0', 'n0').pod('db-1', 'n1').budget();
    successor.operator.upSince = NOW;
    successor.ledger.slots = first.ledger.slots;
    expect(successor.plan().holders).toEqual(['n0', 'n1']);
  });
});

describe('the health check', () => {
  const web = { owner: 'web', name: 'ReplicaSet default/web', ready: 2, unready: 0 };
  const moved = (more: Record<string, NodeSetup> = {}) =>
    new Scene({ a: monitoring({ baseline: { ...NO_BASELINE, workloads: [web] } }), b: {}, ...more });

  test('brupop#12: a Ready node keeps its slot until the gate is open and the soak is over', () => {
    const gate = { url: 'http://127.0.0.1:9090', query: 'ALERTS' };
    function planned(state: 'open' | 'firing', attempt: Partial<Attempt>, now: number) {
      const scene = new Scene({ a: monitoring(attempt), b: STAGED });
      scene.policy({ health: { soak: '5m', prometheus: [gate] } });
      const [asked] = scene.plan(now).plan.gates;
      scene.state.gates.set(gateKey(asked!), { askedAt: now, state, detail: 'one series' });
      return scene.plan(now);
    }
    const closed = planned('firing', {}, NOW);
    expect([closed.reason('a'), closed.holders]).toEqual(['GateClosed', ['a']]);
    const healthy = planned('open', {}, NOW).attempt('a')!;
    const soaking = planned('open', healthy, NOW + 4 * MINUTE);
    expect([soaking.reason('a'), soaking.holders]).toEqual(['Soaking', ['a']]);
    expect(planned('open', healthy, NOW + 5 * MINUTE).attempt('a')?.outcome).toBe('Succeeded');
  });

  test('is not passed by a pod with no probe that is Ready between two crashes', () => {
    const withPod = (more: Partial<PodView>) => moved().pod('one', 'a', more).pod('two', 'b');
    expect(withPod({}).plan().attempt('a')?.outcome).toBe('Succeeded');
    const crashed = withPod({ restarts: 1, crashedAt: NOW - 2000, readySince: NOW - 1000 });
    expect([crashed.plan().attempt('a'), crashed.plan().reason('a')]).toEqual([undefined, 'CheckingHealth']);
    expect(crashed.plan(NOW + 5 * MINUTE).attempt('a')?.outcome).toBe('Succeeded');
  });

  test.each([
    ['a', false],
    ['b', true],
  ])('with one pod on %s and its sibling unschedulable, the release is blamed: %s', (node, blamed) => {
    const scene = moved().pod('one', node).pod('two', '', { ready: false, phase: 'Pending', unschedulable: true });
    const attempt = scene.plan(NOW + HOUR).attempt('a');
    expect(attempt).toMatchObject({ outcome: 'Failed', cause: 'Unhealthy' });
    expect(attempt?.blames_release ?? false).toBe(blamed);
  });

  test('does not wait for a pod that crashes on a node with another, halted version', () => {
    const scene = moved({ c: { node: { version: NEWER } } })
      .pod('one', 'a')
      .pod('two', 'c', { ready: false, crashing: true, restarts: 4 });
    expect([scene.plan().attempt('a'), scene.plan().reason('a')]).toEqual([undefined, 'CheckingHealth']);
    scene.ledger.halts[NEWER] = HALT;
    expect(scene.plan().attempt('a')?.outcome).toBe('Succeeded');
  });
});

describe('a bad release', () => {
  test.each([
    [undefined, 'RollbackUnreachable', ['a']],
    [OLD, 'Staging', []],
  ])('under RollBack leaves a node whose previous version is %s as %s', (previous_version, reason, unreachable) => {
    const scene = new Scene({ a: { node: { version: NEW }, spec: { previous_version } } });
    scene.policy({ onFailure: 'RollBack' }).ledger.halts[NEW] = HALT;
    const outcome = scene.plan();
    expect([outcome.reason('a'), outcome.attempt('a')?.version]).toEqual([reason, previous_version]);
    expect(outcome.plan.policies[0]?.status.unreachable).toEqual(unreachable);
  });

  test.each([
    [OLD, true],
    [NEW, false],
  ])('a reboot that lands after its deadline on %s: halted is %s', (version, halted) => {
    const planned = (attempt: Partial<Attempt>, node: NodeSetup['node']) =>
      new Scene({ a: cordoned('a', attempt, { status: REQUESTED, node }) }).plan(NOW + HOUR);
    const overdue = planned({ phase: 'Rebooting' }, {}).attempt('a')!;
    expect(overdue).toMatchObject({ cause: 'RebootOverdue', hold: 'Reboot' });
    expect(planned(overdue, {}).ledger.halts).toEqual({});

    const landed = { bootId: 'boot-2', version };
    const back = planned(overdue, landed);
    expect(back.uncordons('a')).toBe(true);
    expect(NEW in planned(back.attempt('a')!, landed).ledger.halts).toBe(halted);
  });
});

test('a drain adopted from upstream waits through a pause, and goes on after it', () => {
  const marks = { attempt: attemptId('a'), boot_id: 'boot-1', version: NEW, cordon: 'adopted' } as const;
  const times = { started: ago(3000), waited: ago(1000) };
  const attempt = { phase: 'Draining', inherited: 'Upstream', baseline: NO_BASELINE, times } as const;
  const planned = (paused: string) => {
    const scene = new Scene({ a: cordoned('a', attempt, { node: { marks } }), b: {} }).pod('web', 'a');
    scene.annotations[Annotation.paused] = paused;
    return scene.plan();
  };
  const paused = planned('switching');
  expect([paused.reason('a'), paused.attempt('a'), paused.evicted('a')]).toEqual(['Paused', undefined, []]);
  expect([paused.uncordons('a'), paused.holders]).toEqual([false, ['a']]);
  expect(planned('false').evicted('a')).toEqual(['web']);
});
