import type { NewEvent } from '@brupop/kube/events';
import type { Attempt } from '@brupop/models/attempt';
import { Ledger } from '@brupop/models/ledger';
import { Annotation } from '@brupop/models/names';
import type { Reason } from '@brupop/models/reasons';
import type { Shadow } from '@brupop/models/shadow';
import { createLogger } from '@brupop/runtime/log';
import { describe, expect, test } from '@jest/globals';
import { attemptRecord } from '../../../../test/support/observations.ts';
import { recordLogger } from '../history/log-record.ts';
import { ControllerMetrics } from '../metrics/metrics.ts';
import type { Notice } from '../notify/notices.ts';
import { Announcer } from './announcer.ts';

const NODE = { name: 'node-1', uid: 'uid-1' };

function shadow(attempt?: Partial<Attempt>, reason?: Reason, crashes = 0): Shadow {
  return {
    metadata: { name: 'brs-node-1', uid: 'shadow-1', resourceVersion: '1' },
    spec: {
      state: 'Idle',
      attempt: attempt && ({ id: 'a1', version: '1.21.0', from_version: '1.20.0', ...attempt } as Attempt),
    },
    status: { reason, message: `about ${reason}`, crash_count: crashes },
  };
}

function listen() {
  const heard = { events: [] as NewEvent[], notices: [] as Notice[], lines: [] as string[] };
  const output = { write: (line: string) => heard.lines.push(line) };
  const announcer = new Announcer({
    log: createLogger('controller', { LOGGING_FORMATTER: 'compact' }, output),
    events: { record: (event) => void heard.events.push(event) },
    notifier: { send: (notice) => void heard.notices.push(notice) },
    metrics: new ControllerMetrics(),
    logRecord: recordLogger(output),
  });
  return { announcer, ...heard };
}

function through(...shadows: Shadow[]) {
  const { announcer, ...heard } = listen();
  shadows.slice(1).forEach((after, index) => announcer.shadowChanged(NODE, shadows[index]!, after));
  return { ...heard, reasons: heard.events.map(({ reason }) => reason) };
}

describe('a node', () => {
  test('gets one Event and one log line for each step of an update', () => {
    const phases = ['Staging', 'Staged', 'Preparing', 'Draining', 'Draining', 'Rebooting', 'Monitoring'] as const;
    const { reasons, lines, notices } = through(
      shadow(),
      ...phases.map((phase) => shadow({ phase })),
      shadow({ phase: 'Ended', outcome: 'Succeeded' }),
      shadow({ phase: 'Ended', outcome: 'Succeeded', recorded: true }, 'UpToDate'),
    );
    expect(reasons).toEqual([
      'UpdateStaging',
      'UpdateDraining',
      'UpdateRebooting',
      'UpdateMonitoring',
      'UpdateSucceeded',
    ]);
    expect(lines).toHaveLength(5);
    expect(notices).toEqual([]);
  });

  test.each<Reason>(['WaitingForSlot', 'OutsideWindow', 'Paused', 'Halted', 'AgentSilent', 'UpToDate'])(
    'is silent on %s, which a whole fleet takes on at once',
    (reason) => {
      expect(through(shadow(), shadow(undefined, reason))).toMatchObject({ events: [], lines: [], notices: [] });
    },
  );

  test('announces a flapping blocker once, with its message', () => {
    const [free, blocked] = [shadow(undefined, 'WaitingForSlot'), shadow(undefined, 'GoesLast')];
    expect(through(free, blocked, free, blocked).events).toMatchObject([
      { subject: NODE, type: 'Warning', reason: 'GoesLast', message: 'about GoesLast' },
    ]);
  });

  test('tells a failure once, and is reported as stuck', () => {
    const failed = { phase: 'Ended', outcome: 'Failed', cause: 'DrainBlocked', message: 'Pod shop/db-0.' } as const;
    const { events, notices } = through(shadow({ phase: 'Draining' }), shadow(failed), shadow(failed, 'DrainBlocked'));
    expect(events).toMatchObject([
      { reason: 'UpdateFailed', message: 'The update to 1.21.0 failed. DrainBlocked: Pod shop/db-0.' },
    ]);
    expect(notices).toMatchObject([{ event: 'NodeStuck', node: 'node-1', reason: 'DrainBlocked', version: '1.21.0' }]);
  });

  test('is stuck after three failed downloads, not after one', () => {
    expect(through(shadow(), shadow(undefined, 'StageFailed', 1)).notices).toEqual([]);
    expect(through(shadow(), shadow(undefined, 'StageFailed', 3)).notices).toHaveLength(1);
  });
});

describe('a rollout', () => {
  const rollouts = (version: string) => ({ rollouts: { default: { version, since: 'then', updated: 4 } } });
  const halts = { halts: { '1.21.0': { since: 'now', cause: 'Unhealthy', message: 'node-1 failed.' } } };

  test.each([
    ['starts', {}, rollouts('1.21.0'), ['RolloutStarted']],
    ['goes on', rollouts('1.21.0'), rollouts('1.21.0'), []],
    ['finishes', rollouts('1.21.0'), {}, ['RolloutFinished']],
    ['is halted', rollouts('1.21.0'), halts, ['RolloutHalted']],
    ['is dropped after its halt', { ...rollouts('1.21.0'), ...halts }, halts, []],
    ['is overtaken', rollouts('1.21.0'), rollouts('1.22.0'), ['RolloutStarted']],
  ])('%s', (_title, before, after, expected) => {
    const { announcer, notices, lines } = listen();
    const view = (data: object) => ({
      resourceVersion: '1',
      annotations: {},
      data: Ledger.parse({ format: 1, ...data }),
    });
    announcer.ledgerChanged(view(before), view(after));
    expect(notices.map(({ event }) => event)).toEqual(expected);
    expect(lines).toHaveLength(expected.length);
  });
});

test('a resume that ends no halt, as after a typing error, says so', () => {
  const { announcer, lines } = listen();
  const data = Ledger.parse({
    format: 1,
    halts: { '1.21.0': { since: '2027-03-01T12:00:00Z', cause: 'Unhealthy', message: '' } },
  });
  const after = { resourceVersion: '2', annotations: {}, data };
  announcer.ledgerChanged({ ...after, annotations: { [Annotation.resume]: '1.12.0' } }, after);
  expect(lines).toEqual([expect.stringMatching(/names no halted version.*1\.12\.0.*1\.21\.0/)]);
});

test('a record is one line of JSON whatever the formatter, and its text cannot start another', () => {
  const { announcer, lines } = listen();
  const record = attemptRecord({ message: 'one\n{"msg":"two"}\u001b[2J\u009b' });
  announcer.attemptRecorded(record);
  expect(lines).toEqual([expect.stringMatching(/^\P{Cc}+\n$/u)]);
  expect(JSON.parse(lines[0]!)).toMatchObject({ level: 'info', msg: 'attempt recorded', record });
});
