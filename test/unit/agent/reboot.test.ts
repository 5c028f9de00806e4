import { describe, expect, test } from '@jest/globals';
import { MISHAPS } from '../../simulation/agent-process.ts';
import { CHECK_MS, type Rig, staged } from './rig.ts';
import { NEW, NEWER, OLD, RESEND_MS } from './shadows.ts';

const ACTIVATE = 'POST /actions/activate-update';
const REBOOT = 'POST /actions/reboot';

function expectUntouched(rig: Rig) {
  expect([rig.count('reboot'), rig.host.disk.armed]).toEqual([0, false]);
  expect([rig.facts!.armed, rig.facts!.claiming]).toEqual([undefined, undefined]);
}

describe('a permit', () => {
  test('is claimed before the activation, and again before the one reboot', () => {
    const rig = staged();
    rig.requests.length = 0;
    rig.permit().run(2 * RESEND_MS);
    expect(rig.requests.filter((name) => !name.startsWith('GET')).slice(0, 5)).toEqual([
      'POST /actions/refresh-updates',
      'claim Claimed',
      ACTIVATE,
      'claim RebootRequested',
      REBOOT,
    ]);
    expect([rig.host.version, rig.count('reboot'), rig.count('prepare')]).toEqual([NEW, 1, 1]);
  });

  test('is needed', () => {
    const rig = staged().run(10 * CHECK_MS);
    expectUntouched(rig);
    expect(rig.requests.filter((name) => name.startsWith('claim'))).toEqual([]);
  });

  test('for another boot is ignored', () => {
    expectUntouched(staged().permit('another-boot').run());
  });

  test('that was withdrawn activates nothing, although the stream still shows it', () => {
    const rig = staged();
    rig.before('claim Claimed', () => {
      rig.streaming = false;
      rig.specify({ state: 'Idle' });
    });
    expectUntouched(rig.permit().run());
    expect(rig.count('activate')).toBe(0);
  });

  test.each<[string, string, (rig: Rig) => void]>([
    ['the release was withdrawn', 'NotOffered', (rig) => rig.repository.withdraw(NEW)],
    ['the host was locked', 'NotOffered', (rig) => rig.host.settings.set({ 'version-lock': OLD })],
    ['the repository is away', 'ActivateFailed', (rig) => rig.host.fault('repo-unreachable')],
    [
      'another client overwrote the image',
      'StageFailed',
      (rig) => {
        rig.repository.publish(NEWER);
        rig.command('prepare-update');
      },
    ],
  ])('is not claimed when %s', (_, cause, upset) => {
    const rig = staged();
    upset(rig);
    expectUntouched(rig.permit().run());
    expect([rig.facts!.error?.cause, rig.claim]).toEqual([cause, undefined]);
  });

  test('holds although a newer release has appeared', () => {
    const rig = staged();
    rig.repository.publish(NEWER);
    expect(rig.permit().run().host.version).toBe(NEW);
  });

  test('is not used twice by a host that fell back', () => {
    const rig = staged();
    rig.host.fault('boot-fails');
    rig.permit().run(2 * RESEND_MS);
    expect([rig.host.version, rig.count('reboot'), rig.count('prepare')]).toEqual([OLD, 1, 1]);
  });

  test.each(MISHAPS)('leads to one reboot despite %s at any request', (kind) => {
    for (let point = 0; point < 20; point++) {
      const rig = staged({ durations: { shutdown: 60_000 } });
      let seen = 0;
      rig.onRequest = () => (seen++ === point ? { kind, ms: 20_000 } : undefined);
      rig.permit().run(2 * RESEND_MS);
      expect([point, rig.host.version, rig.count('reboot'), rig.count('deactivate')]).toEqual([point, NEW, 1, 0]);
    }
  });
});

describe('a claim', () => {
  test('is released after a failed activation, once the error is stored', () => {
    const rig = staged();
    rig.host.fault('activate-fails');
    let stored: unknown;
    rig.before('claim Released', () => (stored = rig.facts!.error));
    rig.strike('claim Released', 'crash-before');
    expectUntouched(rig.permit().run(CHECK_MS));
    expect(stored).toMatchObject({ attempt: 'a1', cause: 'ActivateFailed' });
    expect([rig.claim, rig.count('activate')]).toEqual(['Released', 1]);
  });

  test('is carried through SIGTERM, since no other agent may follow', () => {
    const rig = staged();
    rig.restarts = false;
    rig.before(ACTIVATE, () => rig.agent.terminate());
    expect(rig.permit().run().host.version).toBe(NEW);
  });

  test('that is lost with its shadow before the reboot is undone', () => {
    const rig = staged();
    rig.before('claim RebootRequested', () => rig.newShadow());
    expectUntouched(rig.permit().run());
    expect(rig.count('deactivate')).toBe(1);
  });

  test('that is released while the agent sleeps on its answer leads to no reboot', () => {
    const rig = staged();
    rig.strike('claim RebootRequested', 'freeze-after', 30 * 60_000);
    rig.permit().run().specify({ state: 'Idle' });
    expect(rig.run(60 * 60_000).count('reboot')).toBe(0);
    expect(rig.host.disk.armed).toBe(false);
  });

  test('that cannot be undone shows as armed until it can', () => {
    const rig = staged();
    rig.before('claim RebootRequested', () => {
      rig.newShadow();
      rig.host.fault('repo-unreachable');
    });
    expect(rig.permit().run().facts!.armed).toBe(true);
    rig.host.fault('none');
    expectUntouched(rig.run(60_000));
  });

  test('shows in a shadow that is recreated during the activation', () => {
    const rig = staged();
    rig.before(ACTIVATE, () => {
      rig.host.durations.command = 10_000;
      rig.newShadow();
    });
    expect(rig.permit().run(5000).facts).toMatchObject({ armed: true, claiming: 'a1' });
  });

  test('that may be under way at a start with no shadow to go by counts as armed', () => {
    const rig = staged();
    rig.before(ACTIVATE, () => {
      rig.host.durations.command = 10_000;
      rig.newShadow();
    });
    rig.strike(ACTIVATE, 'crash-after');
    expect(rig.permit().run(500).facts!.armed).toBe(true);
  });
});

describe('a reboot request', () => {
  test.each(['none', 'reboot-errs', 'reboot-drops-reply'] as const)(
    'that takes ten minutes to land is not repeated, by this agent or the next (%s)',
    (fault) => {
      const rig = staged({ durations: { shutdown: 600_000 } });
      rig.host.fault(fault);
      rig
        .permit()
        .run(300_000)
        .restart()
        .run(2 * RESEND_MS);
      expect([rig.host.version, rig.count('reboot'), rig.count('deactivate')]).toEqual([NEW, 1, 0]);
    },
  );

  test('that never lands is repeated after its time, under a renewed claim', () => {
    const rig = staged();
    rig.host.fault('reboot-refused', 60_000);
    expect(
      rig
        .permit()
        .run(RESEND_MS - 1000)
        .count('reboot'),
    ).toBe(1);
    rig.requests.length = 0;
    expect(rig.run().host.version).toBe(NEW);
    expect(rig.requests.filter((name) => !name.startsWith('GET')).slice(0, 2)).toEqual([
      'claim RebootRequested',
      REBOOT,
    ]);
  });

  test('is not repeated when the renewal is refused', () => {
    const rig = staged();
    rig.host.fault('reboot-refused', 60_000);
    rig.permit().run().streaming = false;
    rig.newShadow();
    expect(rig.run(3 * RESEND_MS).count('reboot')).toBe(1);
  });

  test('is never undone, and stays on show through a lost shadow, a restart and a new order', () => {
    const rig = staged({ durations: { shutdown: 600_000 } });
    rig.permit().run().newShadow();
    rig.repository.publish(NEWER);
    rig.run().restart().order(NEWER, { id: 'a2' }).run();
    expect(rig.facts).toMatchObject({ armed: true, claiming: 'a1', error: { attempt: 'a2' } });
    expect(rig.count('deactivate')).toBe(0);
  });

  test('that has not landed in an hour gives way to an order for another version', () => {
    const rig = staged();
    rig.host.fault('reboot-refused', 60_000);
    rig.permit().run().specify({ state: 'Idle' });
    rig.repository.publish(NEWER);
    rig.run(3_600_000).order(NEWER, { id: 'a2' }).run();
    expect(rig.facts!.staged).toBe(NEWER);
    expect([rig.facts!.armed, rig.facts!.claiming, rig.count('reboot')]).toEqual([undefined, undefined, 1]);
  });
});
