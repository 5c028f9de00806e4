import { Annotation } from '@brupop/models/names';
import { expect, test } from '@jest/globals';
import { leaderOf, type Snapshot } from '../cluster/snapshot.ts';
import { changesBetween } from './changes.ts';
import { HALT, ledgerOf, NOW, shadowOf, slotsOf, snapshotOf, textOfView } from './fixtures.ts';
import { summarize } from './summary.ts';
import { statusView } from './view.ts';

const view = (snapshot: Snapshot) => textOfView(statusView(summarize(snapshot, NOW), { now: NOW, width: 80 }));

const rolling = snapshotOf(
  [
    shadowOf('node-10', '1.20.0', 'BarePod', 'No controller would recreate pod default/debug.'),
    shadowOf('node-1', '1.21.0', 'UpToDate'),
    shadowOf('node-2', '1.20.0', 'Draining', '2 pods are left.'),
    shadowOf('node-3', '1.20.0', 'WaitingForSlot', 'The slot is held by node-2.'),
  ],
  { ledger: ledgerOf({ slots: slotsOf('node-2') }) },
);

test('a small fleet has a row for each node, and then the reasons, most urgent first', () => {
  expect(view(rolling)).toBe(`Updating to 1.21.0, about 10m left
██████████▒▒▒▒▒▒▒▒▒▒░░░░░░░░░░░░░░░░░░░░  1 of 4 nodes up to date
1 node on 1.21.0 and 3 on 1.20.0

NODE     VERSION          STATUS          SLOT HELD
node-1   1.21.0           UpToDate
node-2   1.20.0 → 1.21.0  Draining        42s
node-3   1.20.0 → 1.21.0  WaitingForSlot
node-10  1.20.0 → 1.21.0  BarePod

BarePod  node-10
  No controller would recreate pod default/debug.
  Next: Delete the pod, or set \`drain.barePods: Evict\`.
Draining  node-2
  2 pods are left.
WaitingForSlot  node-3
  The slot is held by node-2.`);
});

test('5,000 nodes with long names fit one screen, and the one failure shows', () => {
  const name = (index: number) => `ip-192-168-${index >> 8}-${index % 256}.ap-southeast-2.compute.internal`;
  const shadows = Array.from({ length: 5000 }, (_, index) =>
    index < 500
      ? shadowOf(name(index), '1.20.0', 'WaitingForDisruptionBudget', `Budget shop/db-${index} allows no disruption.`)
      : shadowOf(name(index), '1.20.0', index === 4321 ? 'StageFailed' : 'WaitingForSlot', 'Some words.'),
  );
  const slots = slotsOf(...Array.from({ length: 500 }, (_, index) => name(index)));
  const text = view(snapshotOf(shadows, { ledger: ledgerOf({ slots }) }));
  expect(text.split('\n').length).toBeLessThanOrEqual(24);
  expect(text.split('\n').filter((line) => line.length > 80)).toEqual([]);
  expect(text).toContain('StageFailed  ip-192-168-16-225');
  expect(text).toContain('WaitingForSlot  4,499 nodes');
  expect(text).toContain('494 more slot holders');
});

test('the bar is full only when every node is done', () => {
  const shadows = Array.from({ length: 500 }, (_, index) =>
    shadowOf(`n${index}`, '1.21.0', index ? 'UpToDate' : 'Frozen'),
  );
  expect(view(snapshotOf(shadows))).toContain('█░  499 of 500');
});

test.each([
  ['UpToDate', ['UpToDate']],
  ['Updating', ['UpToDate', 'WaitingForSlot']],
  ['Waiting', ['OutsideWindow', 'BarePod']],
  ['Blocked', ['Unhealthy', 'WaitingForSlot']],
  ['Blocked', ['UpToDate', 'AgentMissing']],
  ['Halted', ['WrongVersion', 'Halted']],
  ['Paused', ['UpToDate', 'Paused']],
  ['NoNodes', []],
] as const)('the phase is %s with %j', (phase, reasons) => {
  const shadows = reasons.map((reason, index) => shadowOf(`n${index}`, '1.20.0', reason));
  const slots = reasons[0] === 'Unhealthy' ? slotsOf('n0') : {};
  expect(summarize(snapshotOf(shadows, { ledger: ledgerOf({ slots }) }), NOW).phase).toBe(phase);
});

test('a pause, a halt, an expedited version and a missing leader are each said', () => {
  const expedite = JSON.stringify({ version: '1.22.0', maxUnavailable: 3, expires: '2027-01-02T14:00:00Z' });
  const ledger = ledgerOf(
    { halts: { '1.21.0': HALT } },
    { [Annotation.paused]: 'peak sales', [Annotation.expedite]: expedite },
  );
  const text = view({ ...rolling, ledger, leader: undefined });
  expect(text).toMatch(/^Warning +No controller is leading/m);
  expect(text).toMatch(/^Paused +peak sales\. To go on, run `brupop resume`\.$/m);
  expect(text).toMatch(/^Halted +1\.21\.0, 1m ago\. node-1 came back on 1\.20\.0\.$/m);
  expect(text).toMatch(/^Expedited +1\.22\.0, 3 nodes at a time, until 2027-01-02 14:00 UTC \(in 2h\)\.$/m);
});

test("upstream's shadows are read by their versions", () => {
  const status = { current_version: '1.20.0', target_version: '1.21.0' };
  const shadows = [{ ...shadowOf('node-1', '1.20.0', 'UpToDate'), status }];
  const text = view({ shadows, policies: [] });
  expect(text).toContain("upstream's states");
  expect(text).toContain('node-1  1.20.0 → 1.21.0  Outdated');
});

test('a Lease that was released or has run out has no leader', () => {
  const lease = (holderIdentity: string, age: number) => ({
    metadata: { name: 'lease', uid: 'u', resourceVersion: '1' },
    spec: { holderIdentity, renewTime: new Date(NOW - age).toISOString(), leaseDurationSeconds: 15 },
  });
  expect(leaderOf(lease('pod-1_uid', 3000), NOW)).toBe('pod-1');
  expect(leaderOf(lease('pod-1_uid', 60_000), NOW)).toBeUndefined();
  expect(leaderOf(lease('', 0), NOW)).toBeUndefined();
});

test('plain lines tell each change once, however much time passes', () => {
  const before = summarize({ ...rolling, ledger: ledgerOf({ halts: { '1.19.0': HALT } }) }, NOW);
  expect(changesBetween(before, before, NOW + 5000)).toEqual([]);
  const shadows = rolling.shadows.with(2, shadowOf('node-2', '1.21.0', 'UpToDate'));
  expect(changesBetween(before, summarize(snapshotOf(shadows), NOW), NOW)).toEqual([
    'node-2  UpToDate  1.21.0',
    'Updating to 1.21.0: 2 of 4 nodes up to date',
  ]);
});
