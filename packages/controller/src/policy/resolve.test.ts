import type { ControllerDefaults } from '@brupop/models/ledger';
import { Annotation } from '@brupop/models/names';
import type { PolicySpec } from '@brupop/models/policy';
import { describe, expect, test } from '@jest/globals';
import { readControllerDefaults } from './defaults.ts';
import { resolvePolicies } from './resolve.ts';

const DEFAULTS = readControllerDefaults({ HOOK_NAMESPACES: 'storage' });
const POOL = { matchLabels: { pool: 'a' } };

const policy = (name: string, spec: PolicySpec = {}) => ({ metadata: { name }, spec });
const resolve = (spec: unknown, defaults: ControllerDefaults = DEFAULTS) =>
  resolvePolicies([policy('p', spec as PolicySpec)], defaults)[0]!;

describe('order', () => {
  test('is highest priority, then first name, then default whatever its priority', () => {
    const policies = [
      policy('default', { priority: 99 }),
      policy('low', { priority: -1 }),
      policy('b'),
      policy('a'),
      policy('nine', { priority: 9 }),
      policy('ten', { priority: '10' }),
    ];
    const names = resolvePolicies(policies, DEFAULTS).map(({ name }) => name);
    expect(names).toEqual(['ten', 'nine', 'a', 'b', 'low', 'default']);
  });

  test('ends with a default that takes every node, even if none is stored', () => {
    const [rules, ...others] = resolvePolicies([], DEFAULTS);
    expect(others).toEqual([]);
    expect(rules).toMatchObject({ name: 'default', error: undefined, schedule: { kind: 'always' } });
    expect(rules!.nodeSelector).toEqual({});
  });

  test('stops the default policy if it has a selector, rather than update nodes that it seems to leave out', () => {
    const [rules] = resolvePolicies([policy('default', { nodeSelector: POOL })], DEFAULTS);
    expect(rules!.nodeSelector).toEqual({});
    expect(rules!.error).toMatch(/^spec.nodeSelector: the policy default takes every node/);
  });
});

describe('values in force', () => {
  test('are the safe defaults for an empty policy', () => {
    expect(resolve({}).inForce).toEqual({
      paused: 'false',
      'version.target': 'latest',
      'version.allowDowngrade': 'false',
      'version.minAge': '0s',
      'version.ignoreWaves': 'false',
      'budget.maxUnavailable': '1 (shared)',
      windows: 'always open',
      minNodeAge: '0s',
      'drain.timeout': '15m',
      'drain.loadBalancerWait': '0s',
      'drain.barePods': 'Postpone',
      'drain.noRoom': 'Postpone',
      'health.timeout': '10m',
      'health.soak': '0s',
      onFailure: 'Halt',
    });
  });

  const settings = readControllerDefaults({
    MAX_CONCURRENT_UPDATE: 'unlimited',
    SCHEDULER_CRON_EXPRESSION: '* * 2-4 * * Sat *',
    EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC: '180',
    TIMEOUTS: 'drain=20s,health=1m',
  });

  test("fall back to the controller's settings", () => {
    expect(resolve({ windows: [] }, settings).inForce).toMatchObject({
      'budget.maxUnavailable': 'unlimited (shared)',
      windows: 'cron window * * 2-4 * * Sat * UTC',
      'drain.loadBalancerWait': '3m',
      'drain.timeout': '20s',
      'health.timeout': '1m',
    });
  });

  test("are the policy's own where it has them, zero included", () => {
    const spec = { budget: { maxUnavailable: 2 }, windows: [{}], drain: { loadBalancerWait: 0, timeout: '1h' } };
    expect(resolve(spec, settings).inForce).toMatchObject({
      'budget.maxUnavailable': '2',
      windows: 'daily all day UTC',
      'drain.loadBalancerWait': '0s',
      'drain.timeout': '1h',
    });
  });

  test("leave out a gate's password", () => {
    const rules = resolve({ health: { prometheus: [{ url: 'http://me:hunter2@prometheus', query: 'up == 0' }] } });
    expect(rules.inForce['health.prometheus']).toBe('up == 0');
    expect(JSON.stringify(rules.inForce)).not.toContain('hunter2');
  });
});

describe('spellings', () => {
  test.each([
    [' Latest ', { kind: 'latest' }],
    ['v1.31.0', { kind: 'exact', version: '1.31.0' }],
    ['V1.31.0 ', { kind: 'exact', version: '1.31.0' }],
    ['=1.31.0', { kind: 'exact', version: '1.31.0' }],
    ['1.31', { kind: 'range', range: '1.31' }],
    ['~v1.31', { kind: 'range', range: '~v1.31' }],
    ['1.31.X', { kind: 'range', range: '1.31.x' }],
    ['>=1.30, <1.33', { kind: 'range', range: '>=1.30 <1.33' }],
  ])('target %j', (target, expected) => {
    expect(resolve({ version: { target } })).toMatchObject({ error: undefined, version: { target: expected } });
  });

  test.each([
    [3, { kind: 'count', count: 3 }],
    ['3', { kind: 'count', count: 3 }],
    [5000, { kind: 'count', count: 1000 }],
    ['Unlimited', { kind: 'count', count: 1000 }],
    ['10%', { kind: 'percent', percent: 10 }],
    [' 100 %', { kind: 'percent', percent: 100 }],
  ])('maxUnavailable %j', (maxUnavailable, expected) => {
    expect(resolve({ budget: { maxUnavailable } }).maxUnavailable).toEqual(expected);
  });

  test('of everything else', () => {
    expect(
      resolve({
        version: { deny: ['v1.26.0', ' 1.27.1'], minAge: '1w' },
        canary: { nodes: '3', soak: '1h 30m' },
        drain: { barePods: 'evict', noRoom: 'EVICT', waitFor: { selector: POOL } },
        onFailure: 'Rollback',
      }),
    ).toMatchObject({
      error: undefined,
      version: { deny: new Set(['1.26.0', '1.27.1']), minAgeMs: 604_800_000 },
      canary: { nodes: 3, soakMs: 5_400_000 },
      drain: { barePods: 'Evict', noRoom: 'Evict', waitFor: { selector: POOL, timeoutMs: 3_600_000 } },
      onFailure: 'RollBack',
    });
  });

  test.each([
    ['2027-11-25', '2027-11-25', '2027-11-25T00:00Z', '2027-11-26T00:00Z'],
    ['2027-11-25T18:00:00Z', '2027-11-30T00:00:00.000Z', '2027-11-25T18:00Z', '2027-11-30T00:00Z'],
    ['2027-11-25T18:00+01:00', '2027-11-30 6:30 -0800', '2027-11-25T17:00Z', '2027-11-30T14:30Z'],
    ['2027-11-25 18:00 UTC', '2027-11-30t00:00:00+05', '2027-11-25T18:00Z', '2027-11-29T19:00Z'],
  ])('a freeze from %s until %s', (from, until, begins, ends) => {
    expect(resolve({ freezes: [{ from, until, reason: 'sales' }] }).freezes).toEqual([
      { from: Date.parse(begins), until: Date.parse(ends), reason: 'sales' },
    ]);
  });
});

describe('a mistake', () => {
  test.each([
    [{ windows: [{}, { timeZone: 'Europe/Berlim' }] }, 'spec.windows[1]: unknown time zone "Europe/Berlim"'],
    [{ windows: [{ timeZone: 'BST' }] }, 'spec.windows[0]: "BST" does not say when the clocks change'],
    [{ windows: [{ timeZone: '+02:00' }] }, 'spec.windows[0]: "+02:00" does not say when the clocks change'],
    [{ windows: [{ duration: '8d' }] }, 'spec.windows[0]: the duration 8d is longer than the week'],
    [{ windows: [{ start: '2:00' }] }, 'spec.windows[0]: a window with a start needs a duration'],
    [{ version: { target: '1.31.0.1' } }, 'spec.version.target: "1.31.0.1" is not latest, a version'],
    [{ version: { target: '1.31 ||' } }, 'spec.version.target: "1.31 ||" is not latest, a version'],
    [{ version: { target: '>2 <1' } }, 'spec.version.target: no version can be in the range'],
    [{ version: { deny: ['1.026.0'] } }, 'spec.version.deny[0]: "1.026.0" is not a version'],
    [{ version: { after: 'stagign' } }, 'spec.version.after: there is no policy named stagign'],
    [{ version: { after: 'p' } }, 'spec.version.after: a cycle, in which no policy can go first: p after p'],
    [{ freezes: [{ from: '2027-02-30', until: '2027-03-05' }] }, 'spec.freezes[0]: 2027-02-30 is not in the calendar'],
    [{ freezes: [{ from: '2027-25-11', until: '2027-30-11' }] }, 'spec.freezes[0]: 2027-25-11 is not in the calendar'],
    [{ freezes: [{ from: '2027-03-05', until: '2027-03-04' }] }, 'spec.freezes[0]: until must be later than from'],
    [
      { hooks: { afterReboot: { namespace: 'web', cronJob: 'a' } } },
      'spec.hooks.afterReboot.namespace: the controller may not',
    ],
    [
      { health: { prometheus: [{ url: 'http://a:b:c', query: 'up' }] } },
      'spec.health.prometheus[0]: the url is not valid',
    ],
    [{ minNodeAge: 15 }, 'spec.minNodeAge: must be a duration with a unit'],
    [{ window: [] }, 'spec: Unrecognized key: "window"'],
  ])('in %j is named, and the policy keeps its nodes', (spec, message) => {
    const rules = resolve({ ...spec, nodeSelector: POOL, drain: { timeout: '1m' } });
    expect(rules.error).toContain(message);
    expect(rules).toMatchObject({ nodeSelector: POOL, drain: { timeoutMs: 60_000 } });
  });

  test('in the selector takes every node, since nobody can tell which were meant', () => {
    const rules = resolve({ nodeSelector: { matchExpressions: [{ key: 'pool', operator: 'In' }] } });
    expect(rules.error).toContain('In and NotIn need values');
    expect(rules.nodeSelector).toEqual({});
  });

  test('is reported together with the others', () => {
    const { error } = resolve({ version: { target: '>2 <1', after: 'x' }, windows: [{ timeZone: 'Mars/Base' }] });
    expect(error).toMatch(/spec.windows.*spec.version.target.*spec.version.after/);
  });

  test('of a cycle belongs to its members, not to those that follow them or default', () => {
    const after = (name: string, other: string) => policy(name, { version: { after: other } });
    const all = resolvePolicies([after('a', 'b'), after('b', 'a'), after('c', 'a'), after('d', 'default')], DEFAULTS);
    expect(all.map(({ error }) => error?.split(': ').at(-1))).toEqual([
      'a after b after a',
      'b after a after b',
      undefined,
      undefined,
      undefined,
    ]);
  });
});

test.each([
  [{}, false, undefined],
  [{}, true, 'its spec sets paused'],
  [{ [Annotation.paused]: 'False' }, false, undefined],
  [{ [Annotation.paused]: 'incident 7' }, false, 'incident 7'],
  [{ [Annotation.paused]: '' }, false, 'it is annotated as paused'],
])('with annotations %j and paused %j, the pause is %j', (annotations, paused, why) => {
  expect(resolvePolicies([{ metadata: { name: 'p', annotations }, spec: { paused } }], DEFAULTS)[0]!.paused).toBe(why);
});
