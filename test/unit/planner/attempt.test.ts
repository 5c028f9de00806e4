import { mayPermit } from '@brupop/controller/plan/permit';
import type { Claim } from '@brupop/models/host';
import { Release } from '@brupop/models/ledger';
import { Annotation } from '@brupop/models/names';
import { describe, expect, test } from '@jest/globals';
import { ago, attemptId, cordoned, KIND, MINUTE, NEW, type NodeSetup, NOW, OLD, Scene, STAGED } from './scene.ts';

const baseline = { workloads: [], daemons: [], blocked: [], tolerating: [] };
const claim = (stage: Claim['stage']) => ({
  claim: { attempt: attemptId('a'), boot_id: 'boot-1', stage, time: ago(1000) },
});
const draining = (more = {}) => new Scene({ a: cordoned('a', { phase: 'Draining', baseline, ...more }), b: {} });
const rebooting = (more: NodeSetup = {}) => new Scene({ a: cordoned('a', { phase: 'Rebooting' }, more), b: STAGED });

describe('the drain', () => {
  test('takes ordinary pods, then critical ones, and leaves daemons and mirrors', () => {
    const staying = () =>
      draining()
        .pod('dns', 'a', { critical: true })
        .pod('static', 'a', { mirror: true })
        .pod('logs', 'a', { owner: { kind: 'DaemonSet', name: 'logs', uid: 'logs' } });
    expect(staying().pod('web', 'a').plan().evicted('a')).toEqual(['web']);
    expect(staying().plan().evicted('a')).toEqual(['dns']);
  });

  test('waits for a terminating pod', () => {
    expect(draining().plan().action('a', 'permit')).toBeDefined();
    expect(draining().pod('web', 'a', { terminating: true }).plan().action('a', 'permit')).toBeUndefined();
  });

  test('touches no other pod while a blocked one stays, and gives up after two minutes', () => {
    const scene = draining({ baseline: { ...baseline, blocked: ['uid-db'] } })
      .pod('db', 'a')
      .pod('other', 'a', { labels: {} })
      .budget();
    expect(scene.plan().evicted('a')).toEqual(['db']);
    const later = scene.plan(NOW + 2 * MINUTE);
    expect(later.attempt('a')).toMatchObject({ outcome: 'Failed', cause: 'DrainBlocked' });
    expect(later.uncordons('a')).toBe(true);
  });

  test('is given up if the Node never takes the cordon', () => {
    const scene = new Scene({
      a: cordoned('a', { phase: 'Draining' }, { node: { unschedulable: false, marks: undefined } }),
    });
    expect(scene.plan().attempt('a')).toBeUndefined();
    expect(scene.plan(NOW + 2 * MINUTE).attempt('a')).toMatchObject({ outcome: 'Failed', cause: 'DrainFailed' });
  });

  test('asks again at once when the budget that refused has gone', () => {
    const scene = draining().pod('db', 'a');
    const refusal = { at: NOW, message: '', tries: 1, retryAt: NOW + MINUTE, attempt: attemptId('a'), late: false };
    scene.state.evictions.set('uid-db', { ...refusal, result: 'budget', budgetVersion: '1' });
    expect(scene.plan().evicted('a')).toEqual(['db']);
    expect(scene.budget().plan().evicted('a')).toEqual([]);
  });

  test('does not expect back a pod that has only just started in a workload that keeps crashing', () => {
    const scene = new Scene({ a: { ...STAGED, slot: {} } }).pod('new', 'a', { readySince: NOW - 1000 });
    const readyBefore = () => scene.plan().attempt('a')?.baseline?.workloads[0]?.ready;
    expect(readyBefore()).toBe(1);
    scene.pod('old', 'b', { ready: false, crashing: true, restarts: 5 });
    expect(readyBefore()).toBe(0);
  });

  test('ends when somebody uncordons the node', () => {
    const scene = new Scene({ a: cordoned('a', { phase: 'Draining' }, { node: { unschedulable: false } }) });
    expect(scene.plan().attempt('a')).toMatchObject({ outcome: 'Failed', cause: 'Interrupted' });
  });

  test("leaves a cordon that has become somebody else's", () => {
    const outcome = new Scene({ a: cordoned('a', { phase: 'Draining' }, { node: { cordonedByOther: true } }) }).plan();
    expect(outcome.attempt('a')?.cause).toBe('CordonedByOther');
    expect(outcome.uncordons('a')).toBe(false);
  });
});

describe('the last check before a permit', () => {
  const { fleet } = draining();
  const attempt = fleet.shadows.get('a')!.spec.attempt!;
  const fresh = { node: fleet.nodes.get('a')!, pods: [], ledger: fleet.ledger };
  const withLedger = (data: object) => ({ ledger: { ...fleet.ledger, data: { ...fleet.ledger.data, ...data } } });

  test('passes on a cordoned, drained node', () => expect(mayPermit(fleet, attempt, fresh, NOW)).toBe(true));
  test.each([
    ['a pod', { pods: draining().pod('web', 'a').fleet.podsByNode.get('a') }],
    ['no cordon', { node: { ...fresh.node, unschedulable: false } }],
    ['another boot', { node: { ...fresh.node, bootId: 'boot-2' } }],
    ['no slot', withLedger({ slots: {} })],
    ['a halt', withLedger({ halts: { [NEW]: {} } })],
    ['a pause', { ledger: { ...fleet.ledger, annotations: { [Annotation.paused]: '' } } }],
  ])('fails on %s', (_, change) => expect(mayPermit(fleet, attempt, { ...fresh, ...change }, NOW)).toBe(false));
});

describe('the permit', () => {
  test('is withdrawn by a pause if unclaimed', () => {
    const scene = rebooting();
    scene.annotations[Annotation.paused] = 'incident';
    expect(scene.plan().action('a', 'writeSpec')?.spec).toMatchObject({ permit: undefined, state: 'Idle' });
    expect(scene.plan().uncordons('a')).toBe(true);
  });

  test.each([0, 24 * 60])('keeps cordon and slot %i minutes after its claim, pause or not', (minutes) => {
    const scene = rebooting({ status: claim('Claimed') });
    scene.annotations[Annotation.paused] = 'incident';
    const outcome = scene.plan(NOW + minutes * MINUTE);
    expect([outcome.uncordons('a'), outcome.holders]).toEqual([false, ['a']]);
  });

  test("keeps the slot of an armed host whose shadow was lost and whose cordon is now somebody else's", () => {
    const more = { host: { armed: true }, spec: { permit: undefined }, node: { marks: { attempt: attemptId('a') } } };
    const scene = new Scene({ a: cordoned('a', { phase: 'Rebooting', inherited: 'LostShadow' }, more) });
    expect([scene.plan().attempt('a'), scene.plan().reason('a')]).toEqual([undefined, 'Rebooting']);
  });

  test('does not take a Node that looks Ready for proof that no reboot came, while the agent is silent', () => {
    const lost = { phase: 'Rebooting', inherited: 'LostShadow', times: { started: ago(60 * MINUTE) } } as const;
    const scene = new Scene({ a: cordoned('a', lost, { spec: { permit: undefined }, status: { host: undefined } }) });
    expect(scene.plan().attempt('a')).toMatchObject({ cause: 'RebootOverdue', hold: 'Reboot' });
    expect(scene.plan().uncordons('a')).toBe(false);
  });

  test('keeps cordon and slot when the shadow is deleted', () => {
    const outcome = rebooting({ shadow: false }).plan();
    expect([outcome.uncordons('a'), outcome.holders]).toEqual([false, ['a']]);
    expect(outcome.action('a', 'createShadow')).toBeDefined();
  });
});

describe('after the reboot', () => {
  test.each([
    [NEW, 'RebootRequested', { phase: 'Monitoring' }],
    [OLD, 'RebootRequested', { outcome: 'Failed', cause: 'WrongVersion', blames_release: true }],
    [OLD, 'Claimed', { outcome: 'Failed', cause: 'Interrupted' }],
  ] as const)('a new boot on %s after %s', (version, stage, expected) => {
    const outcome = rebooting({ status: claim(stage), node: { bootId: 'boot-2', version } }).plan();
    expect(outcome.attempt('a')).toMatchObject(expected);
    expect(outcome.attempt('a')?.blames_release ?? false).toBe('blames_release' in expected);
    expect(outcome.uncordons('a')).toBe(true);
  });

  test.each([
    [{ rebooting: true }, '+'],
    [{}, ''],
  ])('a success rebuilt from a slot with %j counts as "%s"', (slot, recent) => {
    const attempt = { phase: 'Ended', outcome: 'Succeeded', inherited: 'LostShadow' } as const;
    const outcome = new Scene({ a: { node: { bootId: 'boot-2', version: NEW }, attempt, slot } }).plan();
    expect([outcome.ledger.releases[NEW]?.recent ?? '', outcome.holders]).toEqual([recent, []]);
  });

  test.each([
    [OLD, undefined],
    [NEW, 'Health'],
  ])('a failed node on %s whose workload crashes on the halted release elsewhere holds for %s', (version, hold) => {
    const workloads = [{ owner: 'web', name: 'web', ready: 1, unready: 0 }];
    const failed = { phase: 'Ended', outcome: 'Failed', hold: 'Health', baseline: { ...baseline, workloads } } as const;
    const a = { node: { bootId: 'boot-2', version }, attempt: failed, slot: { counted: true } };
    const scene = new Scene({ a, b: { node: { version: NEW } } }).pod('one', 'b', { ready: false, crashing: true });
    scene.ledger.halts[NEW] = { since: ago(1000), cause: 'Unhealthy', message: '' };
    expect((scene.plan().attempt('a') ?? failed).hold).toBe(hold);
  });

  test("silence during an outage of the operator is nobody's fault", () => {
    const scene = rebooting({ status: claim('RebootRequested'), node: { ready: false } });
    const later = NOW + 60 * MINUTE;
    expect(scene.plan(later).attempt('a')).toMatchObject({
      cause: 'RebootOverdue',
      blames_release: true,
      hold: 'Reboot',
    });
    scene.operator.upSince = later - 1000;
    expect(scene.plan(later).attempt('a')).toBeUndefined();
  });

  test.each([
    [0, '', true],
    [5, '+++++', false],
    [5, '+-++++', true],
    [5, '+-++++', false, 'a'],
  ])('a failure after %i successes and "%s": halted is %s', (successes, recent, halted, ...failed) => {
    const scene = new Scene({
      a: { slot: {}, attempt: { phase: 'Ended', outcome: 'Failed', cause: 'WrongVersion', blames_release: true } },
    });
    scene.ledger.releases[NEW] = Release.parse({ successes: { [KIND]: successes }, recent, failed });
    expect(NEW in scene.plan().ledger.halts).toBe(halted);
  });

  test.each([
    [{ rebooting: true }, true],
    [{ rebooting: true, departing: true }, false],
    [{}, false],
  ])('a Node that vanishes from slot %j: halted is %s', (slot, halted) => {
    const scene = new Scene({ a: { slot } });
    scene.state.nodeDeparted(scene.state.nodes.get('a')!);
    scene.state.nodeChanged(scene.state.nodes.get('a'), undefined);
    expect([NEW in scene.plan().ledger.halts, scene.plan().holders]).toEqual([halted, []]);
  });

  test('a Node that vanished while no controller watched may have had a notice, but a second one halts', () => {
    const afterLoss = (releases: object) => {
      const scene = new Scene({ a: { slot: { rebooting: true } } });
      Object.assign(scene.ledger.releases, releases);
      scene.state.nodeChanged(scene.state.nodes.get('a'), undefined);
      return scene.plan().ledger;
    };
    const first = afterLoss({});
    expect([first.halts, first.slots]).toEqual([{}, {}]);
    expect(afterLoss(first.releases).halts[NEW]?.cause).toBe('Vanished');
  });
});

describe('crash loops', () => {
  const looping = { ready: false, crashing: true, restarts: 4 };
  function scene(onUpdated: object, onOld: object, excused: string[] = []) {
    const made = new Scene({ a: { node: { version: NEW } }, b: STAGED })
      .pod('one', 'a', onUpdated)
      .pod('two', 'b', onOld);
    made.ledger.releases[NEW] = Release.parse({ last_slot: ago(MINUTE), excused });
    return made.plan();
  }

  test('halt a version on which alone they happen', () => expect(scene(looping, {}).ledger.halts[NEW]).toBeDefined());
  test("halt a version on which pods crash that a later release's drain has moved there", () => {
    const workloads = [{ owner: 'web', name: 'web', ready: 1, unready: 0 }];
    const baseline = { workloads, daemons: [], blocked: [], tolerating: [] };
    const draining = cordoned('b', { phase: 'Draining', version: '1.22.0', baseline });
    const made = new Scene({ a: { node: { version: NEW } }, b: draining }).pod('one', 'a', looping);
    made.ledger.releases[NEW] = Release.parse({ last_slot: ago(MINUTE) });
    expect(Object.keys(made.plan().ledger.halts)).toEqual([NEW]);
  });
  test('hold the rollout from the first crash', () =>
    expect(scene({ ...looping, restarts: 1 }, {}).reason('b')).toBe('ReleaseSuspected'));
  test.each([
    ['the app crashes everywhere', looping, []],
    ['the other pod is only between two crashes', { restarts: 9, crashedAt: NOW - 5000 }, []],
    ['the app crashed before', {}, ['web']],
    ['the other pod has another template', { labels: { 'controller-revision-hash': 'old' } }, []],
  ])('prove nothing if %s', (_, onOld, excused) => expect(scene(looping, onOld, excused).holders).toEqual(['b']));
});

describe('views that are behind', () => {
  test('a Node from before the reboot is not taken for one that fell back', () => {
    const scene = new Scene({ a: cordoned('a', { phase: 'Monitoring' }) });
    expect(scene.plan().attempt('a')?.outcome).toBeUndefined();
  });
});
