import type { Attempt } from '@brupop/models/attempt';
import type { ClaimStage, HostFacts } from '@brupop/models/host';
import { timestamp } from '@brupop/models/primitives';
import type { Report } from '@brupop/models/protocol';
import type { Shadow } from '@brupop/models/shadow';
import { describe, expect, test } from '@jest/globals';
import { decideClaim } from './claim.ts';
import { ordersOf } from './orders.ts';
import { decideReport } from './report.ts';

const permit = { attempt: 'a1', node_uid: 'node', boot_id: 'boot', resend_after_ms: 1 };
const host: HostFacts = {
  protocol: 1,
  boot_id: 'boot',
  variant: 'aws-k8s-1.30',
  arch: 'x86_64',
  offered: ['1.10.0', '1.9.0', '1.8.0'],
  settings: { version_lock: 'latest', ignore_waves: false },
};

function shadowWith(spec: Partial<Shadow['spec']> = {}, status?: Shadow['status']): Shadow {
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name: 'a', uid: 'node' }];
  return {
    metadata: { name: 'brs-a', uid: 's', resourceVersion: '1', ownerReferences },
    spec: { state: 'Idle', ...spec },
    status,
  };
}

describe('decideClaim', () => {
  const claimed = (stage?: ClaimStage, attempt = 'a1') => ({
    claim: stage && { attempt, boot_id: 'boot', stage, time: '' },
  });
  const kinds = (shadow: Shadow, boot_id = 'boot') =>
    (['Claimed', 'RebootRequested', 'Released'] as const)
      .map((stage) => decideClaim(shadow, { attempt: 'a1', boot_id, stage }, 0).kind)
      .join(' ');

  // The answers to Claimed, RebootRequested and Released: with the permit, and after its withdrawal.
  test.each([
    [undefined, 'write refuse refuse', 'refuse refuse refuse'],
    ['Claimed', 'unchanged write write', 'refuse refuse write'],
    ['RebootRequested', 'unchanged write refuse', 'refuse refuse refuse'],
    ['Released', 'refuse refuse unchanged', 'refuse refuse unchanged'],
  ] as const)('from the stage %s', (stage, permitted, withdrawn) => {
    expect(kinds(shadowWith({ permit }, claimed(stage)))).toBe(permitted);
    expect(kinds(shadowWith({}, claimed(stage)))).toBe(withdrawn);
  });

  test.each(['attempt', 'node_uid', 'boot_id'])('a permit with another %s is none', (field) => {
    expect(kinds(shadowWith({ permit: { ...permit, [field]: 'other' } }))).toBe('refuse refuse refuse');
  });

  test("an earlier attempt's claim neither helps nor hinders", () => {
    expect(kinds(shadowWith({ permit }, claimed('RebootRequested', 'a0')))).toBe('write refuse refuse');
  });

  test('one attempt cannot end two boots', () => {
    const shadow = shadowWith({ permit: { ...permit, boot_id: 'second' } }, claimed('RebootRequested'));
    expect(kinds(shadow, 'second')).toBe('refuse refuse refuse');
  });
});

describe('decideReport', () => {
  const report = (sequence: number, facts: Partial<HostFacts> = {}, current_version = '1.9.0'): Report => ({
    sequence,
    current_version,
    target_version: '1.10.0',
    host: { ...host, ...facts },
  });
  const after = (...reports: Report[]) =>
    reports.reduce((shadow, next, time) => {
      const decision = decideReport(shadow, next, time);
      return decision.kind === 'write' ? { ...shadow, status: decision.status } : shadow;
    }, shadowWith());
  const stamps = (...reports: Report[]) => after(...reports).status!.host!.first_offered;

  test.each([
    ['an older report', report(4, { busy: true }), 'refuse'],
    ['the same number', report(5, { busy: true }), 'refuse'],
    ['no news', report(6), 'unchanged'],
    ['no news after a gap, where a lost report may yet land', report(7), 'write'],
    ['news', report(6, { busy: true }), 'write'],
    ['a fact that has gone', report(6, { offered: undefined }), 'write'],
  ])('%s', (_, next, kind) => {
    expect(decideReport(after(report(5)), next, 99).kind).toBe(kind);
  });

  test('a newer release is stamped once, and keeps its stamp while the host cannot check', () => {
    const both = report(3, { offered: ['1.11.0', '1.10.0'] });
    expect(stamps(report(1), report(2, { offered: undefined }), both)).toEqual({
      '1.10.0': timestamp(0),
      '1.11.0': timestamp(2),
    });
  });

  test('a stamp goes when the release is recalled or installed', () => {
    expect(stamps(report(1), report(2, { offered: ['1.9.0'] }))).toBeUndefined();
    expect(stamps(report(1), report(2, {}, '1.10.0'))).toBeUndefined();
  });
});

describe('ordersOf', () => {
  test.each([
    ['Staging', 'boot', true],
    ['Draining', 'boot', true],
    ['Rebooting', 'boot', true],
    ['Rebooting', 'next', false],
    ['Monitoring', 'next', false],
    ['Ended', 'boot', false],
  ])('in the phase %s and the boot "%s", staging is ordered: %s', (phase, boot_id, ordered) => {
    const attempt = { id: 'a1', phase, version: '1.10.0', boot_id: 'boot' } as Attempt;
    const { stage } = ordersOf(shadowWith({ attempt, permit }, { host: { ...host, boot_id, sequence: 1 } }));
    expect(stage).toEqual(ordered ? { attempt: 'a1', version: '1.10.0', ignore_waves: false } : undefined);
  });

  test('a large fleet is told to spread its reconnects, less so where an update waits', () => {
    const updating = shadowWith({ attempt: { id: 'a1', phase: 'Draining', version: '1.10.0' } as Attempt });
    const spreads = [ordersOf(shadowWith(), 159), ordersOf(shadowWith(), 5000), ordersOf(updating, 5000)];
    expect(spreads.map(({ spread_ms }) => spread_ms)).toEqual([undefined, 30_000, 6000]);
  });

  test('a reboot that was found under way, without a permit, orders nothing', () => {
    const attempt = { id: 'a1', phase: 'Rebooting', version: '1.10.0', boot_id: 'boot' } as Attempt;
    expect(ordersOf(shadowWith({ attempt }, { host: { ...host, sequence: 1 } })).stage).toBeUndefined();
  });

  test("upstream's spec orders nothing", () => {
    expect(ordersOf(shadowWith({ state: 'RebootedIntoUpdate', version: '1.10.0' }))).toEqual({ shadow_uid: 's' });
  });
});
