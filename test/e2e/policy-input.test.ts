import { describe, expect, test } from '@jest/globals';
import { collectionPath, Resources } from '@brupop/kube/paths';
import { PolicySpec } from '@brupop/models/policy';
import { useCluster } from '../support/cluster.ts';
import { conditionOf, policy, statusTime, usePolicies } from '../support/policies.ts';

const cluster = useCluster({ nodes: 1, values: { timeouts: { shieldGrace: '0s' } } });
const policies = usePolicies(cluster);

describe('the API server', () => {
  const submit = (spec: unknown, name = 'p') =>
    cluster.client.create(collectionPath(Resources.policies), policy(name, spec), { query: { dryRun: 'All' } });

  test('refuses a bad value and names its field, as our own schema does', async () => {
    const hook = { namespace: 'a', cronJob: 'b' };
    const cases: [unknown, string, string][] = [
      [{ nodeSelector: { matchLabels: { pool: 'a b' } } }, 'nodeSelector.matchLabels[pool]', 'a label value'],
      [{ nodeSelector: { matchExpressions: [{ key: 'a', operator: 'In' }] } }, 'matchExpressions[0]', 'need values'],
      [{ priority: 'high' }, 'priority', 'a whole number'],
      [{ version: { target: 'newest' } }, 'version.target', 'a version such as 1.31.0'],
      [{ version: { target: 1.3 } }, 'version.target', 'must be of type string'],
      [{ version: { minAge: 7 } }, 'version.minAge', 'a duration with a unit'],
      [{ version: { deny: ['1.26'] } }, 'version.deny[0]', 'a whole version'],
      [{ version: { after: 'Staging' } }, 'version.after', 'in lower case'],
      [{ budget: { maxUnavailable: 0 } }, 'budget.maxUnavailable', 'to stop updates, set paused'],
      [{ budget: { maxUnavailable: '101%' } }, 'budget.maxUnavailable', 'from 1% to 100%'],
      [{ budget: { topologyKey: 'a zone' } }, 'budget.topologyKey', 'a label key'],
      [{ canary: { nodes: '-1' } }, 'canary.nodes', 'a count from 1'],
      [{ windows: [{ days: ['Sa'] }] }, 'windows[0].days[0]', 'a day such as Sat'],
      [{ windows: [{ days: [] }] }, 'windows[0].days', 'at least 1'],
      [{ windows: [{ start: '24:00', duration: '1h' }] }, 'windows[0].start', '24-hour clock'],
      [{ windows: [{ start: '2:00' }] }, 'windows[0]', 'needs a duration'],
      [{ windows: [{ duration: '0h0m' }] }, 'windows[0].duration', 'above zero'],
      [{ freezes: [{ from: '2027-11-25T18:00', until: '2027-11-30' }] }, 'freezes[0].from', 'with its offset'],
      [{ freezes: [{ from: '01/02/2027', until: '2027-11-30' }] }, 'freezes[0].from', 'a date such as 2027-11-25'],
      [{ minNodeAge: '1M' }, 'minNodeAge', 'a duration with a unit'],
      [{ drain: { timeout: '15' } }, 'drain.timeout', 'with a unit'],
      [{ drain: { barePods: 'Delete' } }, 'drain.barePods', 'Postpone or Evict'],
      [{ drain: { waitFor: { timeout: '1h' } } }, 'drain.waitFor.selector', 'Required'],
      [{ health: { prometheus: [{ url: 'prometheus:9090', query: 'up' }] } }, 'prometheus[0].url', 'a URL such as'],
      [{ hooks: { beforeDrain: { ...hook, cronJob: undefined } } }, 'hooks.beforeDrain.cronJob', 'Required'],
      [{ onFailure: 'Continue' }, 'onFailure', 'Halt or RollBack'],
    ];
    for (const [spec, field, advice] of cases) {
      await expect(submit(spec)).rejects.toThrow(`${field}: `);
      await expect(submit(spec)).rejects.toThrow(advice);
      expect(PolicySpec.safeParse(spec).success).toBe(false);
    }
  });

  test('refuses a freeze that ends before it begins, and a selector on the default policy', async () => {
    const freezes = [{ from: '2027-11-25T00:00:00Z', until: '2027-11-25T00:30:00+01:00' }];
    await expect(submit({ freezes })).rejects.toThrow(/freezes\[0\].*until must be later/);
    await expect(policies.edit('default', { nodeSelector: { matchLabels: { a: 'b' } } })).rejects.toThrow(
      /spec.nodeSelector.*takes every node/,
    );
  });

  test('explains every field', async () => {
    const text = await cluster.kubectl('explain', 'brp.spec');
    for (const field of Object.keys(PolicySpec.shape)) expect(text).toMatch(new RegExp(`\\n  ${field}\\t<`));
    expect(text).not.toContain('<no description>');
  });
});

test('a policy as people type it means what the tidy one would', async () => {
  await cluster.apply(
    `\uFEFFapiVersion: brupop.bottlerocket.aws/v1
kind: BottlerocketUpdatePolicy
metadata: {name: typed}
spec:
  priority: "3"
  version: {target: v1.20.0, minAge: 1w, deny: [V1.26.0]}
  budget: {maxUnavailable: "3"}
  canary: {nodes: "2", soak: 1h30m}
  windows:
    - days: [sat, Sunday]
      start: 2:00
      duration: 1.5h
      timeZone: America/New York
  freezes:
    - {from: 2027-11-25, until: 2027-11-29}
    - {from: 2027-12-24 18:00+01:00, until: 2027-12-27T00:00:00Z}
  minNodeAge: 0
  drain: {barePods: evict}
  onFailure: Rollback
`.replaceAll('\n', '\r\n'),
  );
  const { phase, inForce } = await policies.status('typed', ({ nodes }) => nodes === 1);
  expect(phase).toBe('UpToDate');
  expect(inForce).toMatchObject({
    'version.target': '1.20.0',
    'version.minAge': '7d',
    'version.deny': '1.26.0',
    'budget.maxUnavailable': '3',
    'canary.nodes': '2',
    'canary.soak': '1h30m',
    windows: 'Sat,Sun 02:00 for 1h30m America/New_York',
    freezes:
      '2027-11-25T00:00:00.000Z to 2027-11-30T00:00:00.000Z; 2027-12-24T17:00:00.000Z to 2027-12-27T00:00:00.000Z',
    minNodeAge: '0s',
    'drain.barePods': 'Evict',
    onFailure: 'RollBack',
  });
});

test('a mistake that only the controller can catch stops the nodes, which do not fall to a laxer policy', async () => {
  const version = await policies.release();
  await policies.apply('strict', ['node-1'], { priority: 1, paused: true });
  await policies.apply('lax', ['node-1']);
  await policies.apply('other', ['none'], { version: { after: 'strict' } });

  const mistakes: [PolicySpec, string][] = [
    [{ windows: [{ timeZone: 'Europe/Berlim' }] }, 'spec.windows[0]: unknown time zone'],
    [{ version: { after: 'other' } }, 'strict after other after strict'],
    [{ version: { after: 'nobody' } }, 'no policy named nobody'],
    [{ version: { target: '>2 <1' } }, 'spec.version.target'],
    [{ hooks: { beforeDrain: { namespace: 'default', cronJob: 'a' } } }, 'hooks.namespaces'],
  ];
  for (const [spec, message] of mistakes) {
    await policies.apply('strict', ['node-1'], { priority: 1, ...spec });
    const ready = conditionOf(await policies.status('strict', 'Invalid'), 'Ready');
    expect(ready?.status).toBe('False');
    expect(ready?.message).toContain(message);
    expect((await cluster.waitForReason('node-1', 'InvalidPolicy')).status?.policy).toBe('strict');
  }
  expect(policies.rebootedInto(version)).toEqual([]);

  await policies.apply('strict', ['node-1'], { priority: 1 });
  await cluster.waitForVersion(version);
});

test('a node follows the highest priority, then the first name, then the default, which is restored', async () => {
  const follows = (name: string) =>
    cluster.waitFor(`node-1 to follow ${name}`, () => cluster.shadow('node-1')?.status?.policy === name);
  await policies.apply('b', ['node-1']);
  await follows('b');
  await policies.apply('a', ['node-1']);
  await follows('a');
  await policies.apply('c', ['node-1'], { priority: 1 });
  await follows('c');
  await policies.status('a', ({ nodes }) => nodes === 0);

  await policies.reset();
  await follows('default');
  await policies.delete('default');
  expect((await policies.status('default', 'UpToDate')).inForce).toMatchObject({ paused: 'false' });
  await policies.edit('default', { paused: true });
});

describe("upstream's schedule", () => {
  const HOUR = 3_600_000;
  const hoursAhead = (hours: number) => new Date((Math.floor(Date.now() / HOUR) + hours) * HOUR);

  test('start and stop keep a node waiting, and a cron trigger, which outranks them, lets it go', async () => {
    const [start, stop] = [hoursAhead(3), hoursAhead(5)];
    await cluster.setValues({
      update_window_start: `${start.getUTCHours()}:0:0`,
      update_window_stop: `${stop.getUTCHours()}:0:0`,
    });
    const version = await policies.release();
    await policies.apply('plain', ['node-1']);
    await cluster.waitForReason('node-1', 'OutsideWindow');
    expect(await policies.status('plain', ({ nextOpening }) => nextOpening)).toMatchObject({
      nextOpening: statusTime(start),
      nextClosing: statusTime(stop),
    });
    expect(policies.rebootedInto(version)).toEqual([]);

    await cluster.setValues({ scheduler_cron_expression: '*/5 * * ? * Sunday-Saturday' });
    await cluster.waitForVersion(version);
  });

  test('a cron window keeps a node waiting, unless its policy has windows of its own', async () => {
    const opens = hoursAhead(3);
    await cluster.setValues({ scheduler_cron_expression: `* * ${opens.getUTCHours()} * * * *` });
    const version = await policies.release();
    await policies.apply('plain', ['node-1']);
    await cluster.waitForReason('node-1', 'OutsideWindow');
    await policies.status('plain', ({ nextOpening }) => nextOpening === statusTime(opens));
    expect(policies.rebootedInto(version)).toEqual([]);

    await policies.edit('plain', { windows: [{}] });
    await cluster.waitForVersion(version);
  });
});
