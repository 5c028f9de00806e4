import { ControllerDefaults } from '@brupop/models/ledger';
import { SettingsError } from '@brupop/runtime/settings';
import { expect, test } from '@jest/globals';
import { defaultSchedule } from './default-schedule.ts';
import { readControllerDefaults } from './defaults.ts';
import { timeoutsOf } from './timeouts.ts';

test('no settings mean one node at a time, at any time', () => {
  expect(readControllerDefaults({ UPDATE_WINDOW_START: '', TIMEOUTS: ' ' })).toStrictEqual({
    max_concurrent: 1,
    load_balancer_wait_ms: 0,
    hook_namespaces: [],
    timeouts: {},
  });
});

test('reads every setting into a value that the ledger can hold', () => {
  const defaults = readControllerDefaults({
    MAX_CONCURRENT_UPDATE: '"3"',
    SCHEDULER_CRON_EXPRESSION: ' * * 2 * * Sat * ',
    UPDATE_WINDOW_START: '9:0:0',
    UPDATE_WINDOW_STOP: '21:00',
    EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC: '180',
    HOOK_NAMESPACES: 'storage, db,storage,',
    TIMEOUTS: 'drain=20s, maxbackoff = 1h 30m',
  });
  expect(ControllerDefaults.parse(defaults)).toEqual({
    max_concurrent: 3,
    cron: '* * 2 * * Sat *',
    window: { start: '9:0:0', stop: '21:00' },
    load_balancer_wait_ms: 180_000,
    hook_namespaces: ['storage', 'db'],
    timeouts: { drain: 20_000, maxBackoff: 5_400_000 },
  });
  expect(timeoutsOf(defaults)).toMatchObject({ drain: 20_000, health: 600_000 });
});

test.each(['unlimited', 'UNLIMITED', '5000'])('a concurrency of %s is as much as the ledger holds', (value) => {
  expect(readControllerDefaults({ MAX_CONCURRENT_UPDATE: value }).max_concurrent).toBe(1000);
});

test.each([
  [{ MAX_CONCURRENT_UPDATE: '0' }, 'MAX_CONCURRENT_UPDATE is "0": it must be a whole number from 1, or unlimited'],
  [{ MAX_CONCURRENT_UPDATE: '10%' }, 'MAX_CONCURRENT_UPDATE is "10%"'],
  [{ SCHEDULER_CRON_EXPRESSION: '0 2 * * 6' }, 'SCHEDULER_CRON_EXPRESSION is "0 2 * * 6": five fields make a crontab'],
  [{ UPDATE_WINDOW_START: '9:0:0' }, 'UPDATE_WINDOW_STOP is not set, but UPDATE_WINDOW_START is'],
  [{ UPDATE_WINDOW_STOP: '9:0:0' }, 'UPDATE_WINDOW_START is not set, but UPDATE_WINDOW_STOP is'],
  [{ UPDATE_WINDOW_START: '9am', UPDATE_WINDOW_STOP: '10:0:0' }, 'UPDATE_WINDOW_START is "9am": it must be a time'],
  [{ EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC: '-1' }, 'EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC is "-1"'],
  [{ HOOK_NAMESPACES: 'a b' }, 'HOOK_NAMESPACES is "a b"'],
  [{ TIMEOUTS: 'drian=1m' }, 'there is no timeout "drian", only stage, '],
  [{ TIMEOUTS: 'drain=20' }, 'drain needs a duration with a unit'],
])('refuses %j', (env, message) => {
  expect(() => readControllerDefaults(env)).toThrow(message);
  expect(() => readControllerDefaults(env)).toThrow(SettingsError);
});

test.each([
  [undefined, '9:0:0', '21:00:00', 'daily 09:00 for 12h UTC'],
  [undefined, '21:0:0', '8:30:15', 'daily 21:00 for 11h30m15s UTC'],
  [undefined, '5:0:0', '5:0:0', 'daily 05:00 for 1h UTC'],
  [undefined, '0:0:0', '0:0:0', 'always open'],
  ['* * * * * * *', undefined, undefined, 'always open'],
  ['* * * * * * *', '9:0:0', '10:0:0', 'daily 09:00 for 1h UTC'],
  ['* * 5 * * * *', '9:0:0', '10:0:0', 'cron window * * 5 * * * * UTC'],
  ['0 0 5 * * *', undefined, undefined, 'cron trigger 0 0 5 * * * UTC'],
])('cron %s with start %s and stop %s means %s', (cron, start, stop, meaning) => {
  const env = { SCHEDULER_CRON_EXPRESSION: cron, UPDATE_WINDOW_START: start, UPDATE_WINDOW_STOP: stop };
  expect(defaultSchedule(readControllerDefaults(env)).description).toBe(meaning);
});
