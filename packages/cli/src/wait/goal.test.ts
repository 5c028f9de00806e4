import { expect, test } from '@jest/globals';
import type { Snapshot } from '../cluster/snapshot.ts';
import { HALT, ledgerOf, NOW, policyOf, shadowOf, slotsOf, snapshotOf } from '../status/fixtures.ts';
import { summarize } from '../status/summary.ts';
import { type Goal, progressTowards } from './goal.ts';

const result = (goal: Goal, snapshot: Snapshot) => progressTowards(goal, summarize(snapshot, NOW)).result;
const updated = shadowOf('node-1', '1.21.0', 'UpToDate');
const version = '1.21.0';

test('a node that runs the version counts only once its slot is free', () => {
  expect(result({ version }, snapshotOf([updated]))).toBe('Done');
  expect(result({ version }, snapshotOf([updated], { ledger: ledgerOf({ slots: slotsOf('node-1') }) }))).toBe(
    'Pending',
  );
});

test('no nodes is not success', () => {
  expect(result({ version }, snapshotOf([]))).toBe('Pending');
  expect(result({ policy: 'staging' }, snapshotOf([updated]))).toBe('Pending');
});

test('a newer version counts only if asked, so that waiting for a rollback works', () => {
  expect(result({ version: '1.20.0' }, snapshotOf([updated]))).toBe('Pending');
  expect(result({ version: '1.20.0', orNewer: true }, snapshotOf([updated]))).toBe('Done');
});

test("a halt of the version outranks its being installed, and another version's does not matter", () => {
  expect(result({ version }, snapshotOf([updated], { ledger: ledgerOf({ halts: { [version]: HALT } }) }))).toBe(
    'Halted',
  );
  expect(result({ version }, snapshotOf([updated], { ledger: ledgerOf({ halts: { '1.19.0': HALT } }) }))).toBe('Done');
});

test('with no version it follows the policies, and needs a leader', () => {
  const policies = [policyOf('default', { status: { phase: 'Halted', haltedVersions: [version] } })];
  expect(result({}, snapshotOf([updated], { policies, ledger: ledgerOf({ halts: { [version]: HALT } }) }))).toBe(
    'Halted',
  );
  expect(result({}, snapshotOf([updated]))).toBe('Done');
  expect(result({}, snapshotOf([updated], { leader: undefined }))).toBe('Pending');
});

test("--policy looks at that policy's nodes only", () => {
  const snapshot = snapshotOf([updated, shadowOf('node-2', '1.20.0', 'OutsideWindow', '', 'production')]);
  expect(result({ version, policy: 'default' }, snapshot)).toBe('Done');
  expect(result({ version, policy: 'production' }, snapshot)).toBe('Pending');
});
