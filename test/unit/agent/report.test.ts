import { STALE_SOCKET_MS } from '@brupop/agent/logic/host-api';
import { describe, expect, test } from '@jest/globals';
import { CHECK_MS, idle, Rig, staged } from './rig.ts';
import { NEW, NEWER, OLD } from './shadows.ts';

describe('an agent without orders', () => {
  test('reports its version and boot before the first check ends, and then what is offered', () => {
    const rig = new Rig({ durations: { command: 5000 } }).run(100);
    expect(rig.shadow!.status).toMatchObject({ current_version: OLD, host: { boot_id: rig.host.bootId } });
    expect(rig.facts!.offered).toBeUndefined();
    rig.run();
    expect(rig.shadow!.status).toMatchObject({ target_version: NEW, host: { offered: [NEW, OLD] } });
    expect(rig.reports).toHaveLength(2);
  });

  test('keeps checking, with no write and no log line until something changes', () => {
    const rig = idle();
    const [reports, lines] = [rig.reports.length, rig.logged.length];
    rig.run(100 * CHECK_MS);
    expect([rig.count('refresh'), rig.reports.length, rig.logged.length]).toEqual([101, reports, lines]);
    rig.repository.publish(NEWER);
    expect(rig.run(CHECK_MS).shadow!.status!.target_version).toBe(NEWER);
  });

  test('checks at once when told that other hosts have a release, but once per prompt and never in a storm', () => {
    const rig = idle();
    const prompt = (message: string) =>
      rig.store({ ...rig.shadow!, status: { ...rig.shadow!.status, reason: 'WaitingForWave', message } });
    rig.repository.publish(NEWER);
    prompt(NEWER);
    expect(rig.run(100).facts!.offered).toContain(NEWER);
    expect(rig.run(20_000).count('refresh')).toBe(2);
    for (let lie = 0; lie < 150; lie++) {
      prompt(`9.9.${lie}`);
      rig.run(100);
    }
    expect(rig.count('refresh')).toBe(4);
  });

  test('waits quietly for a shadow', () => {
    const rig = idle();
    rig.store(undefined);
    rig.restart().run();
    const [requests, lines] = [rig.requests.length, rig.logged.length];
    rig.run(10 * CHECK_MS);
    expect([rig.requests.length, rig.logged.length]).toEqual([requests, lines]);
    rig.newShadow();
    expect(rig.run().facts!.offered).toEqual([NEW, OLD]);
  });

  test('fills a recreated shadow again', () => {
    const rig = staged();
    rig.newShadow();
    expect(rig.run(10).facts).toMatchObject({ staged: NEW, offered: [NEW, OLD] });
  });

  test('after an update, one report keeps the offer and drops the old target', () => {
    const rig = staged();
    rig.reports.length = 0;
    rig.permit().run();
    const inNewBoot = rig.reports.filter(({ host }) => host.boot_id === rig.host.bootId);
    expect(inNewBoot).toMatchObject([{ current_version: NEW, target_version: NEW, host: { offered: [NEW, OLD] } }]);
    expect(Object.keys(inNewBoot[0]!.host)).not.toContain('staged');
  });

  test('reports the lower version that a host on a recalled release chooses', () => {
    const rig = idle({ version: NEW });
    rig.repository.setMaxVersion(OLD);
    expect(rig.run(CHECK_MS).shadow!.status).toMatchObject({ target_version: OLD, host: { offered: [OLD] } });
  });

  test('a failing check is one report and one log line, keeps the offer, and clears', () => {
    const rig = idle();
    const [reports, lines] = [rig.reports.length, rig.logged.length];
    rig.host.fault('repo-unreachable');
    rig.run(20 * CHECK_MS);
    expect(rig.facts).toMatchObject({ check_error: expect.stringContaining('timed out'), offered: [NEW, OLD] });
    expect([rig.reports.length, rig.logged.length]).toEqual([reports + 1, lines + 1]);
    rig.host.fault('none');
    expect(rig.run(CHECK_MS).facts!.check_error).toBeUndefined();
  });

  test('an error that differs only in its numbers is not news', () => {
    const rig = idle();
    const handle = rig.host.handle.bind(rig.host);
    rig.host.handle = (method, url, body) =>
      method === 'POST'
        ? { status: 500, body: `at ${rig.timeline.now()}\n${'x'.repeat(2000)}` }
        : handle(method, url, body);
    const reports = rig.reports.length;
    expect(rig.run(20 * CHECK_MS).reports).toHaveLength(reports + 1);
    expect(rig.facts!.check_error!.length).toBeLessThanOrEqual(512);
  });

  test.each([
    ['updater-dies', 'ended without a result'],
    ['dispatcher-fails', 'Update dispatcher failed'],
  ] as const)('does not take an older result for its own under %s', (fault, text) => {
    const rig = idle();
    rig.host.fault(fault);
    expect(rig.run(CHECK_MS).facts!.check_error).toContain(text);
  });

  test('a lock held for a moment is not reported', () => {
    const rig = idle();
    const reports = rig.reports.length;
    rig.before('GET /updates/status', () => rig.host.fault('lock-held', 500));
    expect(rig.run(CHECK_MS).reports).toHaveLength(reports);
  });

  test('a report from a stale view cannot overwrite what the last process stored', () => {
    const rig = idle();
    const stale = rig.shadow!;
    rig.order().run();
    rig.streaming = false;
    rig.restart();
    rig.agent.deliver({ shadow_uid: stale.metadata.uid });
    expect(rig.run().facts!.staged).toBe(NEW);
  });

  test('a report that lands late loses to a newer one', () => {
    const rig = idle();
    rig.strike('report', 'land-late', 3 * CHECK_MS);
    rig.repository.publish(NEWER);
    rig.run(CHECK_MS).repository.withdraw(NEWER);
    rig.run(2 * CHECK_MS);
    const reports = rig.reports.length;
    expect(rig.run(2 * CHECK_MS).reports).toHaveLength(reports);
    expect(rig.facts!.offered).toEqual([NEW, OLD]);
  });

  test.each([
    [undefined, 75],
    [60_000, 10],
  ])('backs off from an apiserver that fails with Retry-After %s', (retryAfterMs, most) => {
    const rig = idle();
    rig.outage = { kind: 'failed', error: 'no', retryAfterMs };
    rig.requests.length = rig.logged.length = 0;
    rig.newShadow();
    rig.run(600_000);
    expect(rig.requests.filter((name) => name === 'report').length).toBeLessThanOrEqual(most);
    expect(rig.logged).toEqual(['writing to the apiserver failed']);
    rig.outage = undefined;
    expect(rig.run(90_000).facts).toBeDefined();
  });

  test('exits when the socket has been dead for long, and not before', () => {
    const rig = idle();
    rig.restarts = false;
    rig.host.remove();
    expect(rig.run(CHECK_MS + STALE_SOCKET_MS / 2).agent.alive).toBe(true);
    expect(rig.run(STALE_SOCKET_MS).agent.alive).toBe(false);
  });
});
