import { describe, expect, test } from '@jest/globals';
import { MISHAPS } from '../../simulation/agent-process.ts';
import { CHECK_MS, idle, type Rig, staged } from './rig.ts';
import { NEW, NEWER, OLD } from './shadows.ts';

const PREPARE = 'POST /actions/prepare-update';
const OWN_SETTINGS = { 'version-lock': 'latest', 'ignore-waves': false };

function expectStaged(rig: Rig, version: string) {
  expect(rig.facts!.staged).toBe(version);
  expect(rig.facts!.error).toBeUndefined();
  expect(rig.facts!.settings_changed).toBeUndefined();
  expect([rig.host.disk.other?.version, rig.host.disk.armed]).toEqual([version, false]);
}

/** The host would choose NEWER, so NEW needs a pin. */
function pinning(download = 0): Rig {
  const rig = idle({ durations: { download } });
  rig.repository.publish(NEWER);
  return rig.order(NEW);
}

describe('staging', () => {
  test('writes the image without activating it or touching the settings', () => {
    const rig = staged();
    expectStaged(rig, NEW);
    expect([rig.count('prepare'), rig.count('settings')]).toEqual([1, 0]);
  });

  test('a ten-minute download is neither busy nor a failure', () => {
    const rig = idle({ durations: { download: 600_000 } }).order();
    expectStaged(rig.run(610_000), NEW);
    expect(rig.reports.some(({ host }) => host.busy)).toBe(false);
  });

  test("another client's lock is busy, never a failure", () => {
    const rig = idle();
    rig.host.fault('lock-held', 90_000);
    expect(rig.order().run().facts!.busy).toBe(true);
    expectStaged(rig.run(90_000), NEW);
    expect(rig.facts!.busy).toBeUndefined();
  });

  test('a new attempt, even after a restart, does not download again', () => {
    const rig = staged().run(CHECK_MS).restart().order(NEW, { id: 'a2' }).run();
    expectStaged(rig, NEW);
    expect(rig.count('prepare')).toBe(1);
  });

  test('an unplanned reboot withdraws the image, which is written again', () => {
    const rig = staged();
    rig.reports.length = 0;
    rig.host.powerCycle();
    expectStaged(rig.run(), NEW);
    expect([rig.reports[0]!.host.staged, rig.count('prepare')]).toEqual([undefined, 2]);
  });

  test('the old image is withdrawn before it is overwritten, however long that takes', () => {
    const rig = staged();
    rig.repository.publish(NEWER);
    rig.outage = { kind: 'failed', error: 'down' };
    expect(rig.order(NEWER, { id: 'a2' }).run().count('prepare')).toBe(1);
    rig.outage = undefined;
    let stored: unknown = 'not reached';
    rig.before(PREPARE, () => (stored = rig.facts!.staged));
    expectStaged(rig.run(), NEWER);
    expect(stored).toBeUndefined();
  });

  test('a release that appears between refresh and prepare is found out, though the label is right', () => {
    const rig = idle();
    rig.before(PREPARE, () => rig.repository.publish(NEWER));
    expectStaged(rig.order().run(), NEW);
    expect(rig.count('prepare')).toBe(2);
  });

  test('a prepare that succeeds without writing is found out', () => {
    const rig = idle();
    rig.before(PREPARE, () => rig.repository.withdraw(NEW));
    rig.order().run();
    expect([rig.facts!.staged, rig.facts!.error?.cause]).toEqual([undefined, 'NotOffered']);
  });

  test("another client's prepare replaces what was confirmed", () => {
    const rig = staged().specify({ state: 'Idle' });
    rig.repository.publish(NEWER);
    rig.command('prepare-update');
    expect(rig.run(CHECK_MS).facts!.staged).toBeUndefined();
  });

  test('a failed order is reported once and not tried again, even after a restart', () => {
    const rig = idle();
    rig.host.fault('prepare-fails');
    rig
      .order()
      .run()
      .restart()
      .run(5 * CHECK_MS);
    const message = expect.stringContaining('Input/output error');
    expect(rig.facts!.error).toEqual({ attempt: 'a1', cause: 'StageFailed', message });
    expect(rig.count('prepare')).toBe(1);
    rig.host.fault('none');
    expectStaged(rig.order(NEW, { id: 'a2' }).run(), NEW);
  });

  test('a host that somebody armed is disarmed first', () => {
    const rig = staged().specify({ state: 'Idle' });
    rig.command('activate-update');
    expect(rig.run(CHECK_MS).facts!.armed).toBe(true);
    expect(rig.host.disk.armed).toBe(true);
    expectStaged(rig.order(NEW, { id: 'a2' }).run(), NEW);
  });

  test('a host in lockdown stages its own choice, and says why it cannot stage another', () => {
    const rig = idle();
    rig.host.fault('lockdown');
    expectStaged(rig.restart().order().run(), NEW);
    rig.repository.publish('1.20.5');
    rig.order('1.20.5', { id: 'a2' }).run();
    expect(rig.facts!.error).toMatchObject({ cause: 'StageFailed', message: expect.stringContaining('locked down') });
    expect(rig.facts!.settings_changed).toBeUndefined();
  });
});

describe("the host's settings", () => {
  test('are changed only once the way back is stored, and then put back', () => {
    const rig = pinning();
    let stored: unknown;
    rig.before('PATCH', () => (stored = rig.facts));
    expectStaged(rig.run(), NEW);
    expect(stored).toMatchObject({ settings_changed: true, settings: { version_lock: 'latest', ignore_waves: false } });
    expect(rig.host.settings.committed).toMatchObject(OWN_SETTINGS);
    expect(rig.reports.map((report) => report.host.settings.version_lock)).not.toContain(`v${NEW}`);
  });

  test('stay as they are while the apiserver is away', () => {
    const rig = pinning();
    rig.outage = { kind: 'failed', error: 'down' };
    expect(rig.run(CHECK_MS).count('settings')).toBe(0);
  });

  test('may take seconds to apply', () => {
    const rig = pinning();
    rig.host.durations.apply = 4000;
    expectStaged(rig.run(), NEW);
    expect(rig.shadow!.status!.target_version).toBe(NEWER);
  });

  test('allow a downgrade', () => {
    expectStaged(idle({ version: NEW }).order(OLD).run(), OLD);
  });

  test('outrank the order when they lock another version, in either spelling', () => {
    for (const lock of [OLD, `v${OLD}`]) {
      const rig = staged({ settings: { 'version-lock': lock } });
      expect(rig.facts!.error).toMatchObject({ cause: 'NotOffered', message: expect.stringContaining('version-lock') });
      expect([rig.count('settings'), rig.count('prepare')]).toEqual([0, 0]);
    }
  });

  test('ignore waves only when ordered to, and never show in the offer', () => {
    const rig = idle({ settings: { seed: 2000 } });
    rig.repository.publish(NEWER, { wave: 10 });
    expect(rig.order(NEWER).run().facts!.error?.cause).toBe('NotOffered');
    expectStaged(rig.order(NEWER, { id: 'a2', ignoreWaves: true }).run(), NEWER);
    expect(rig.permit().run().host.version).toBe(NEWER);
    expect(rig.host.settings.committed).toMatchObject(OWN_SETTINGS);
    expect(rig.reports.flatMap(({ host }) => host.offered)).not.toContain(NEWER);
  });

  test.each<[string, (rig: Rig) => void]>([
    ['a crash', (rig) => void rig.restart()],
    ['a reboot', (rig) => rig.host.powerCycle()],
    ['the loss of the shadow', (rig) => rig.newShadow()],
    [
      'the loss of both shadow and process',
      (rig) => {
        rig.newShadow();
        rig.restart();
      },
    ],
    [
      'SIGTERM',
      (rig) => {
        rig.restarts = false;
        rig.agent.terminate();
      },
    ],
  ])('are put back after %s', (_, upset) => {
    const rig = pinning(60_000).run();
    expect(rig.host.settings.committed['version-lock']).toBe(`v${NEW}`);
    upset(rig);
    expect(rig.run(CHECK_MS).host.settings.committed).toMatchObject(OWN_SETTINGS);
    expect(rig.facts!.settings_changed).toBeUndefined();
  });

  test('keep a lock that an administrator set meanwhile', () => {
    const rig = pinning(60_000).run();
    rig.host.settings.set({ 'version-lock': OLD });
    expect(rig.run(CHECK_MS).host.settings.committed['version-lock']).toBe(OLD);
    expect(rig.facts!.settings.version_lock).toBe(OLD);
  });

  test.each(MISHAPS)('survive %s at every request of a pinned staging', (kind) => {
    const healthy = pinning();
    healthy.requests.length = 0;
    const { length } = healthy.run(1000).requests;
    expect(length).toBeGreaterThan(20);
    for (let point = 0; point < length; point++) {
      const rig = pinning();
      let seen = 0;
      rig.onRequest = () => (seen++ === point ? { kind, ms: 20_000 } : undefined);
      expectStaged(rig.run(CHECK_MS), NEW);
      expect(rig.host.settings.committed).toMatchObject(OWN_SETTINGS);
    }
  });
});
