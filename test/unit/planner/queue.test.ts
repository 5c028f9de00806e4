import { Release } from '@brupop/models/ledger';
import { Annotation, INTERFACE_VERSION, Label } from '@brupop/models/names';
import { describe, expect, test } from '@jest/globals';
import { ago, cordoned, KIND, MINUTE, NEW, type NodeSetup, NOW, OLD, Scene, STAGED } from './scene.ts';

const proved = (successes: number) => Release.parse({ successes: { [KIND]: successes } });
const labelled = (labels: Record<string, string>) => ({
  labels: { [Label.interfaceVersion]: INTERFACE_VERSION, ...labels },
});

describe('slots', () => {
  test.each([
    [1, 9, 1],
    [3, 0, 1],
    [3, 1, 2],
    [3, 9, 3],
  ])('a budget of %i after %i successes gives %i', (budget, successes, slots) => {
    const scene = new Scene({ a: STAGED, b: STAGED, c: STAGED, d: STAGED });
    scene.defaults.max_concurrent = budget;
    scene.ledger.releases[NEW] = proved(successes);
    expect(scene.plan().holders).toHaveLength(slots);
  });

  test('a node is not touched before its slot is stored', () => {
    const outcome = new Scene({ a: STAGED }).plan();
    expect(outcome.holders).toEqual(['a']);
    expect(outcome.action('a', 'patchNode')?.patch.spec?.unschedulable).toBeUndefined();
  });

  test('those who wait are told who holds the slot', () => {
    const { plan } = new Scene({ a: cordoned('a', { phase: 'Draining' }), b: STAGED }).plan();
    expect(plan.verdicts.get('b')?.reasons[0].message).toContain('held by a');
  });

  test('only the next few download', () => {
    const names = ['a', 'b', 'c', 'd', 'e', 'f'];
    const outcome = new Scene(Object.fromEntries(names.map((name) => [name, {}]))).plan();
    expect(names.filter((name) => outcome.attempt(name))).toEqual(['a', 'b', 'c']);
  });

  test.each([
    ['takes a slot', MINUTE, {}, []],
    ['gives it up after 15 minutes', 16 * MINUTE, {}, ['b']],
    [
      'takes none while it is being removed',
      MINUTE,
      { taints: [{ key: 'karpenter.sh/disrupted', effect: 'NoSchedule' }] },
      ['b'],
    ],
  ])('a node that went NotReady by itself %s', (_, downMs, more, holders) => {
    const scene = new Scene({ a: { node: { ready: false, readySince: NOW - downMs, ...more } }, b: STAGED });
    expect(scene.plan().holders).toEqual(holders);
  });

  test('a node that flaps takes a slot once a day', () => {
    const scene = new Scene({ a: { node: { ready: false, readySince: NOW - MINUTE } }, b: STAGED });
    scene.ledger.outages['uid-a'] = ago(60 * MINUTE);
    expect(scene.plan().holders).toEqual(['b']);
  });

  test('disrupted nodes share one zone', () => {
    const inZone = (zone: string): NodeSetup => ({ ...STAGED, node: labelled({ zone }) });
    const scene = new Scene({ a: inZone('x'), b: inZone('y'), c: inZone('x') });
    scene.policy({ budget: { maxUnavailable: 3, topologyKey: 'zone' } }).ledger.releases[NEW] = proved(9);
    expect(scene.plan().holders).toEqual(['a', 'c']);
    expect(scene.plan().reason('b')).toBe('WaitingForZone');
  });

  test('a node that moves to another policy still counts against the first', () => {
    const scene = new Scene({
      a: cordoned('a', { phase: 'Monitoring' }, { node: labelled({ pool: 'x' }) }),
      b: STAGED,
    });
    scene.policy({ nodeSelector: { matchLabels: { pool: 'x' } }, budget: { maxUnavailable: 5 } }, 'x');
    scene.ledger.releases[NEW] = proved(9);
    expect(scene.plan().holders).toEqual(['a']);
  });
});

describe('order', () => {
  test('drainable, then fewest failures, then priority, then most outdated, then not hosting the operator', () => {
    const scene = new Scene({
      blocked: {},
      failed: { status: { crash_count: 1 } },
      operator: {},
      plain: {},
      stale: { node: { version: '1.19.0' } },
      urgent: { node: { annotations: { [Annotation.priority]: '5' } } },
    });
    scene.pod('db', 'blocked').budget().pod('api', 'operator', { component: 'apiserver' });
    expect(scene.plan().plan.queue).toEqual(['urgent', 'stale', 'plain', 'operator', 'failed', 'blocked']);
  });

  test('the second node has pods to move, so that a release that crashes them shows it', () => {
    const scene = new Scene({ done: { node: { version: NEW } }, empty: {}, loaded: {} }).pod('web', 'loaded');
    scene.ledger.releases[NEW] = Release.parse({ last_slot: ago(MINUTE) });
    expect(scene.plan().plan.queue).toEqual(['loaded', 'empty']);
    expect(scene.pod('other', 'done').plan().plan.queue).toEqual(['empty', 'loaded']);
  });

  test('the first node to hear of a release waits a moment for a better one', () => {
    const first = { ...STAGED, host: { staged: NEW, first_offered: { [NEW]: ago(1000) } } };
    const scene = new Scene({ first, better: { host: { offered: [OLD] } } }).pod('db', 'first').budget();
    expect(scene.plan().holders).toEqual([]);
    expect(scene.plan(NOW + 5000).holders).toEqual(['first']);
  });

  test('holds across policies that share the budget', () => {
    const scene = new Scene({ a: { node: { ...labelled({ pool: 'x' }), version: '1.19.0' } }, b: STAGED });
    expect(scene.policy({ nodeSelector: { matchLabels: { pool: 'x' } } }, 'x').plan().holders).toEqual([]);
  });

  test('a slow download is overtaken', () => {
    const stale = (startedMs: number): NodeSetup => ({
      node: { version: '1.19.0' },
      attempt: { times: { started: ago(startedMs) } },
    });
    expect(new Scene({ a: stale(1000), b: STAGED }).plan().holders).toEqual([]);
    expect(new Scene({ a: stale(2 * MINUTE), b: STAGED }).plan().holders).toEqual(['b']);
  });
});

describe('versions', () => {
  const offered = ['1.22.0', NEW, OLD, '1.19.0'];
  test.each([
    [{}, '1.22.0', 'Staging'],
    [{ target: '~1.21' }, NEW, 'Staging'],
    [{ deny: ['1.22.0'] }, NEW, 'Staging'],
    [{ deny: ['1.22.0', NEW] }, NEW, 'VersionDenied'],
    [{ target: OLD }, undefined, 'UpToDate'],
    [{ target: '1.30.0' }, '1.30.0', 'TargetNotOffered'],
    [{ target: '1.30.0', ignoreWaves: true }, '1.30.0', 'Staging'],
    [{ target: '1.19.0' }, undefined, 'DowngradeNotAllowed'],
    [{ target: '1.19.0', allowDowngrade: true }, '1.19.0', 'Staging'],
    [{ minAge: '1d' }, '1.22.0', 'ReleaseTooNew'],
    [{ minAge: '1h' }, NEW, 'Staging'],
  ])('%j leads to %s: %s', (version, target, reason) => {
    const first_offered = { '1.22.0': ago(MINUTE), [NEW]: ago(120 * MINUTE) };
    const outcome = new Scene({ a: { host: { offered, first_offered } } }).policy({ version }).plan();
    expect([outcome.plan.verdicts.get('a')?.target, outcome.reason('a')]).toEqual([target, reason]);
  });

  test("the host's own lock outranks the policy", () => {
    const scene = new Scene({ a: { host: { offered, settings: { version_lock: `v${NEW}`, ignore_waves: false } } } });
    expect(
      scene
        .policy({ version: { target: '1.22.0' } })
        .plan()
        .attempt('a')?.version,
    ).toBe(NEW);
  });

  test('a node with no agent does not seem to wait for its wave', () => {
    expect(new Scene({ a: { agent: false, host: { offered: [OLD] } }, b: {} }).plan().reason('a')).toBe('AgentMissing');
  });

  test('a recalled release is left without allowDowngrade', () => {
    const scene = new Scene({ a: { host: { offered: ['1.19.0'] }, status: { target_version: '1.19.0' } } });
    expect(scene.plan().attempt('a')?.version).toBe('1.19.0');
  });

  test("one agent cannot choose another node's version, nor age a release for it", () => {
    const liar: NodeSetup = { host: { offered: ['9.0.0', NEW, OLD], first_offered: { [NEW]: ago(9999 * MINUTE) } } };
    const nodes = { liar, b: { host: { first_offered: { [NEW]: ago(0) } } } };
    expect(
      new Scene(nodes)
        .policy({ version: { ignoreWaves: true } })
        .plan()
        .attempt('b')?.version,
    ).toBe(NEW);
    expect(
      new Scene(nodes)
        .policy({ version: { minAge: '1h' } })
        .plan()
        .reason('b'),
    ).toBe('ReleaseTooNew');
  });

  test('a halt does not send the fleet to the release before, unless it is denied', () => {
    const scene = new Scene({ a: { host: { offered } } });
    scene.ledger.halts['1.22.0'] = { since: ago(0), cause: 'WrongVersion', message: 'c failed.' };
    expect(scene.plan().reason('a')).toBe('Halted');
    expect(
      scene
        .policy({ version: { deny: ['1.22.0'] } })
        .plan()
        .attempt('a')?.version,
    ).toBe(NEW);
  });

  test.each([
    ['{"from":"v1.21.0","to":"v1.20.0"}', 'Halted'],
    ['1.20.0', 'Paused'],
  ])('the rollback annotation %s leaves a node %s', (text, reason) => {
    const scene = new Scene({ a: {} });
    scene.annotations[Annotation.rollback] = text;
    expect(scene.plan().reason('a')).toBe(reason);
  });

  test('a halt does not hold back a newer version', () => {
    const scene = new Scene({ a: {}, b: { host: { offered } } });
    scene.ledger.halts[NEW] = { since: ago(0), cause: 'WrongVersion', message: 'c failed.' };
    expect([scene.plan().reason('a'), scene.plan().attempt('b')?.version]).toEqual(['Halted', '1.22.0']);
  });
});

describe('back-off', () => {
  const failed = (failures: number, endedMs: number, more = {}): NodeSetup => ({
    attempt: {
      phase: 'Ended',
      outcome: 'Failed',
      cause: 'StageFailed',
      recorded: true,
      failures,
      times: { started: ago(endedMs), ended: ago(endedMs) },
      ...more,
    },
  });

  test.each([
    [1, 2],
    [3, 8],
    [30, 24 * 60],
  ])('after %i failures is %i minutes', (failures, minutes) => {
    const scene = new Scene({ a: failed(failures, 0) });
    expect(scene.plan().plan.wakeAt).toBe(NOW + minutes * MINUTE);
    expect(scene.plan(NOW + minutes * MINUTE).attempt('a')?.phase).toBe('Staging');
  });

  test.each([
    [0, 'DrainBlocked'],
    [1, 'Staging'],
  ])('a node whose budget now allows %i is %s', (disruptionsAllowed, reason) => {
    const scene = new Scene({ a: failed(1, 0, { cause: 'DrainBlocked', obstacle: 'uid-db', obstacle_budget: true }) });
    expect(scene.pod('db', 'a').budget({ disruptionsAllowed }).plan().reason('a')).toBe(reason);
  });
});
