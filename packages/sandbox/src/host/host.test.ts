import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { Host, type HostOptions } from './host.ts';
import { Repository } from './repository.ts';
import type { UpdateStatus } from './updater.ts';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

function setUp(options: Partial<HostOptions> = {}) {
  const repository = new Repository('1.19.0', '1.20.0', '1.21.0');
  const host = new Host({ name: 'node-1', version: '1.20.0', repository, ...options });
  const status = () => JSON.parse(host.handle('GET', '/updates/status').body) as UpdateStatus;
  const post = (action: string) => host.handle('POST', `/actions/${action}`).status;
  const run = (...commands: string[]) => {
    for (const command of commands) {
      expect(post(command === 'refresh' ? 'refresh-updates' : `${command}-update`)).toBe(204);
      jest.runAllTimers();
    }
    return status();
  };
  const reboot = () => {
    post('reboot');
    jest.runAllTimers();
  };
  const commit = (updates: object) => {
    host.handle('PATCH', '/settings?tx=t', JSON.stringify({ updates }));
    return host.handle('POST', '/tx/commit_and_apply?tx=t');
  };
  return { repository, host, status, post, run, reboot, commit };
}

describe('update actions', () => {
  test('refresh, prepare, activate and reboot install the newest release', () => {
    const { host, run, reboot } = setUp();
    const events: string[] = [];
    host.on('record', ({ event, version }) => events.push(`${event} ${version}`));
    const firstBoot = host.bootId;
    expect(run('refresh')).toMatchObject({
      update_state: 'Available',
      available_updates: ['1.21.0', '1.20.0', '1.19.0'],
      staging_partition: null,
    });
    expect(run('prepare').most_recent_command?.stderr).toBe('Starting update to 1.21.0\n');
    expect(run('activate')).toMatchObject({
      update_state: 'Ready',
      active_partition: { next_to_boot: false },
      staging_partition: { next_to_boot: true },
    });
    reboot();
    expect(JSON.parse(host.handle('GET', '/os').body)).toMatchObject({
      version_id: '1.21.0',
      pretty_name: 'Bottlerocket OS 1.21.0 (aws-k8s-1.30)',
    });
    expect(host.bootId).not.toBe(firstBoot);
    expect(host.handle('GET', '/updates/status').status).toBe(404);
    expect(events).toEqual(['refresh 1.20.0', 'prepare 1.20.0', 'activate 1.20.0', 'reboot 1.20.0', 'boot 1.21.0']);
  });

  test('the lock is held from the 204 to the result, and only for update routes', () => {
    const { host, post } = setUp();
    expect(post('refresh-updates')).toBe(204);
    expect([host.handle('GET', '/updates/status').status, post('activate-update')]).toEqual([423, 423]);
    expect([host.handle('GET', '/os').status, host.handle('GET', '/settings').status]).toEqual([200, 200]);
  });

  test('a refused action creates the status and records no command', () => {
    const { post, status } = setUp();
    expect(post('prepare-update')).toBe(409);
    expect(status()).toMatchObject({ update_state: 'Idle', available_updates: [], most_recent_command: null });
  });

  test('prepare writes what is newest now, under the label of the last refresh', () => {
    const { repository, host, run } = setUp();
    run('refresh');
    repository.publish('1.22.0');
    expect(run('prepare').staging_partition?.image.version).toBe('1.21.0');
    expect(host.disk.other?.version).toBe('1.22.0');
  });

  test('prepare of a withdrawn release succeeds without writing, and activate then fails', () => {
    const { repository, run, post } = setUp();
    run('refresh');
    repository.withdraw('1.21.0');
    expect(run('prepare')).toMatchObject({
      update_state: 'Staged',
      most_recent_command: { cmd_status: 'Success', stderr: 'No update required\n' },
    });
    expect(run('activate')).toMatchObject({ update_state: 'Staged', most_recent_command: { cmd_status: 'Failed' } });
    expect(run('refresh')).toMatchObject({ update_state: 'Staged', chosen_update: null });
    expect(post('prepare-update')).toBe(404);
  });

  test('a repeated prepare that fails destroys the image and keeps the label', () => {
    const { host, run } = setUp();
    run('refresh', 'prepare');
    host.fault('prepare-fails');
    expect(run('prepare')).toMatchObject({ update_state: 'Staged', most_recent_command: { exit_status: 1 } });
    expect(run('activate').most_recent_command?.cmd_status).toBe('Failed');
  });

  test('an outage fails a refresh, which keeps the old choice, and prevents a deactivate', () => {
    const { host, run } = setUp();
    run('refresh');
    host.fault('repo-unreachable');
    expect(run('refresh')).toMatchObject({ update_state: 'Idle', chosen_update: { version: '1.21.0' } });
    host.fault('none');
    run('refresh', 'prepare', 'activate');
    host.fault('repo-unreachable');
    expect(run('deactivate').update_state).toBe('Ready');
  });

  test('an updater that dies leaves the old result', () => {
    const { host, run } = setUp();
    const before = run('refresh');
    host.fault('updater-dies');
    expect(run('prepare')).toEqual(before);
  });

  test('a fault can end by itself', () => {
    const { host, post } = setUp();
    host.fault('lock-held', 1000);
    expect(post('refresh-updates')).toBe(423);
    jest.advanceTimersByTime(1000);
    expect(post('refresh-updates')).toBe(204);
  });
});

describe('version selection', () => {
  test('a pin may go down, and does not bypass a wave', () => {
    const { repository, host, run } = setUp({ settings: { seed: 900, 'version-lock': 'v1.19.0' } });
    expect(run('refresh').chosen_update?.version).toBe('1.19.0');
    repository.publish('1.22.0', { wave: 900 });
    host.settings.set({ 'version-lock': '1.22.0' });
    expect(run('refresh').chosen_update).toBeNull();
    host.settings.set({ 'ignore-waves': true });
    expect(run('refresh').chosen_update?.version).toBe('1.22.0');
  });

  test('a host on a recalled release chooses a lower one', () => {
    const { repository, run } = setUp();
    repository.setMaxVersion('1.19.0');
    expect(run('refresh')).toMatchObject({ available_updates: ['1.19.0'], chosen_update: { version: '1.19.0' } });
  });
});

describe('settings', () => {
  test.each([
    [0, 'Success', '1.21.0'],
    [150, 'Failed', undefined],
    [250, 'Success', '1.21.0'],
    [300, 'Success', '1.19.0'],
  ])('a refresh %d ms into an apply of 300 is a %s and chooses %s', (elapsed, result, version) => {
    const { host, run, commit } = setUp({ durations: { apply: 300 } });
    expect(commit({ 'version-lock': 'v1.19.0' }).body).toBe('["settings.updates.version-lock"]');
    expect(host.handle('GET', '/settings?prefix=updates').body).toContain('"version-lock":"v1.19.0"');
    jest.advanceTimersByTime(elapsed);
    const status = run('refresh');
    expect([status.most_recent_command?.cmd_status, status.chosen_update?.version]).toEqual([result, version]);
  });

  test.each(['{"updates":{"version-lock":"1.26"}}', '{"updates":{"lock":"latest"}}', '{'])('%s is refused', (body) => {
    const reply = setUp().host.handle('PATCH', '/settings', body);
    expect(reply.status).toBe(400);
    expect(reply.body).toMatch(/^Json deserialize error/);
  });

  test('a boot keeps what was committed and forgets open transactions', () => {
    const { host, commit, reboot } = setUp();
    commit({ 'ignore-waves': true });
    host.handle('PATCH', '/settings?tx=open', '{"updates":{"version-lock":"1.19.0"}}');
    reboot();
    expect(host.handle('POST', '/tx/commit_and_apply?tx=open').status).toBe(422);
    expect(host.handle('GET', '/settings?keys=settings.updates.ignore-waves').body).toBe(
      '{"updates":{"ignore-waves":true}}',
    );
  });
});

describe('reboots', () => {
  test.each([
    [['refresh', 'prepare'], '1.20.0'],
    [['refresh', 'prepare', 'activate'], '1.21.0'],
    [['refresh', 'prepare', 'activate', 'deactivate'], '1.20.0'],
  ])('a power cycle after %j boots %s', (commands, version) => {
    const { host, run } = setUp();
    run(...commands);
    host.powerCycle();
    jest.runAllTimers();
    expect(host.version).toBe(version);
  });

  test('a release that cannot boot gets one try, and is offered again', () => {
    const { repository, host, run, reboot } = setUp();
    const fallbacks: unknown[] = [];
    host.on('boot', ({ version, fellBackFrom }) => fallbacks.push([version, fellBackFrom]));
    repository.publish('1.21.0', { fault: 'boot-fails' });
    run('refresh', 'prepare', 'activate');
    reboot();
    reboot();
    expect(fallbacks).toEqual([
      ['1.20.0', '1.21.0'],
      ['1.20.0', undefined],
    ]);
    expect(run('refresh').chosen_update?.version).toBe('1.21.0');
  });

  test('a release that kills the kubelet causes no fallback', () => {
    const { repository, host, run, reboot } = setUp();
    repository.publish('1.21.0', { fault: 'kubelet-dead' });
    run('refresh', 'prepare', 'activate');
    reboot();
    expect([host.version, host.releaseFault]).toEqual(['1.21.0', 'kubelet-dead']);
  });

  test.each([
    ['reboot-errs', 500, true],
    ['reboot-drops-reply', 0, true],
    ['reboot-refused', 500, false],
    ['slow-shutdown', 204, true],
  ] as const)('under %s the answer is %d, and it lands: %s', (fault, answer, lands) => {
    const { host, post } = setUp();
    const firstBoot = host.bootId;
    host.fault(fault);
    expect(post('reboot')).toBe(answer);
    jest.runAllTimers();
    expect(host.bootId !== firstBoot).toBe(lands);
  });

  test('`none` ends a slow shutdown and brings back a host that never returned', () => {
    const { host, post } = setUp();
    host.fault('slow-shutdown');
    host.fault('never-returns');
    post('reboot');
    jest.advanceTimersByTime(29_000);
    expect(host.isStopping).toBe(true);
    jest.runAllTimers();
    expect(host.handle('GET', '/os').status).toBe(0);
    host.fault('none');
    jest.runAllTimers();
    expect(host.isUp).toBe(true);

    host.fault('slow-shutdown');
    post('reboot');
    host.fault('none');
    jest.advanceTimersByTime(10);
    expect([host.isUp, host.isStopping]).toEqual([true, false]);
  });
});
