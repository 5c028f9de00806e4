import { Annotation } from '@brupop/models/names';
import { describe, expect, test } from '@jest/globals';
import { HALT, ledgerOf, NOW, policyOf, shadowOf, snapshotOf } from '../status/fixtures.ts';
import { expediteCaveats } from './expedite-caveats.ts';
import { chooseResumption } from './resume-choice.ts';

const paused = { [Annotation.paused]: 'incident' };
const halts = { '1.21.0': HALT, '1.22.0': HALT };

describe('resume', () => {
  test('lifts a pause and leaves the halts', () => {
    const { lift, remaining } = chooseResumption({}, ledgerOf({ halts }, paused), []);
    expect(lift).toEqual({ kind: 'pause' });
    expect(remaining).toEqual([
      expect.stringContaining('--version 1.21.0'),
      expect.stringContaining('--version 1.22.0'),
    ]);
  });

  test('ends the halts when nothing is paused', () => {
    expect(chooseResumption({}, ledgerOf({ halts }), [])).toEqual({
      lift: { kind: 'halts', versions: ['1.21.0', '1.22.0'] },
      remaining: [],
    });
  });

  test('--version ends one halt and leaves the pause', () => {
    const { lift, remaining } = chooseResumption({ version: '1.22.0' }, ledgerOf({ halts }, paused), []);
    expect(lift).toEqual({ kind: 'halts', versions: ['1.22.0'] });
    expect(remaining).toEqual([
      expect.stringContaining('still paused'),
      expect.stringContaining('1.21.0 is still halted'),
    ]);
  });

  test('ends no halt for somebody who has forgotten --policy', () => {
    const { lift, remaining } = chooseResumption({}, ledgerOf({ halts }), [policyOf('prod', {}, paused)]);
    expect(lift).toEqual({ kind: 'nothing' });
    expect(remaining[0]).toContain('brupop resume --policy prod');
  });

  test("leaves a pause in a policy's spec to whoever owns the spec", () => {
    expect(chooseResumption({ policy: 'prod' }, ledgerOf(), [policyOf('prod', { spec: { paused: true } })])).toEqual({
      lift: { kind: 'nothing' },
      remaining: [expect.stringContaining('`paused: true` in its spec')],
    });
  });
});

describe('expedite', () => {
  const shadows = [shadowOf('a', '1.21.0', 'UpToDate'), shadowOf('b', '1.20.0', 'OutsideWindow', '', 'prod')];
  const caveats = (version: string, spec: object) =>
    expediteCaveats(
      version,
      { ...snapshotOf(shadows), policies: [policyOf('prod', { spec })], ledger: ledgerOf() },
      NOW,
    );

  test('says nothing of what it overrides', () => {
    expect(caveats('1.21.0', { version: { minAge: '7d' }, windows: [{ days: ['Mon'] }] })).toEqual([]);
  });

  test('names the policies that still hold it back', () => {
    const spec = {
      version: { target: '~1.20', deny: ['v1.21.0'] },
      freezes: [{ from: '2027-01-01', until: '2027-01-03' }],
    };
    expect(caveats('1.21.0', spec)).toEqual([
      'Policy prod still holds back 1 node: it has the target ~1.20, denies 1.21.0 and is frozen until 2027-01-04 00:00 UTC.',
    ]);
  });

  test('doubts a version that nobody has seen, or needs', () => {
    expect(caveats('1.211.0', {})).toEqual([expect.stringContaining('check the number')]);
    expect(caveats('1.19.0', {})).toEqual([expect.stringContaining('changes nothing')]);
  });
});
