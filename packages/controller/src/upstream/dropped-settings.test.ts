import type { ControllerDefaults } from '@brupop/models/ledger';
import { describe, expect, it } from '@jest/globals';
import { explainDropped } from './dropped-settings.ts';
import { upstreamSettings } from './settings.ts';
import type { Container } from './templates.ts';

const STOCK: ControllerDefaults = {
  max_concurrent: 1,
  cron: '* * * * * * *',
  load_balancer_wait_ms: 0,
  hook_namespaces: [],
  timeouts: {},
};

function explain(container: Partial<Container>, ours: Partial<ControllerDefaults> = {}) {
  const template = { spec: { containers: [{ name: 'brupop', ...container }] } };
  return explainDropped(upstreamSettings({ agent: template, controller: template }), { ...STOCK, ...ours });
}

function env(variables: Record<string, string>) {
  return { env: Object.entries(variables).map(([name, value]) => ({ name, value })) };
}

const NIGHTS = { SCHEDULER_CRON_EXPRESSION: '* * 1-4 * * * *' };
const WINDOW = { UPDATE_WINDOW_START: '22:0:0', UPDATE_WINDOW_STOP: '4:0:0' };
const WAIT = { EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC: '180' };

describe('a switch from upstream', () => {
  it.each([
    [NIGHTS, 'drops the schedule "* * 1-4 * * * *",'],
    [WINDOW, 'drops the update window 22:0:0 to 4:0:0,'],
    [WAIT, 'drops a load-balancer wait of 180 s,'],
    [{ ...NIGHTS, ...WAIT }, '* * * *" and a load-balancer wait'],
  ])('starts paused when it loses %j', (variables, reason) => {
    expect(explain(env(variables))).toContain(reason);
  });

  it('starts paused when it cannot see what upstream ran with', () => {
    const valueFrom = { configMapKeyRef: { name: 'settings', key: 'cron' } };
    expect(explain({ env: [{ name: 'SCHEDULER_CRON_EXPRESSION', valueFrom }] })).toContain('set in a ConfigMap');
    expect(explain({ envFrom: [{ configMapRef: { name: 'settings' } }] })).toContain('set in a ConfigMap');
  });

  it('starts paused when our stock cron expression outranks a window that is still set', () => {
    expect(explain(env(WINDOW), { window: { start: '22:0:0', stop: '4:0:0' } })).toContain('update window');
  });

  it.each<[string, Record<string, string>, Partial<ControllerDefaults>]>([
    ['stock settings', { SCHEDULER_CRON_EXPRESSION: ' * * * * * * ', EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC: '0' }, {}],
    ['a window that upstream ignored', { ...WINDOW, SCHEDULER_CRON_EXPRESSION: '* * * * * * *' }, {}],
    ['a smaller budget', { MAX_CONCURRENT_UPDATE: '5' }, {}],
    ['another schedule', NIGHTS, { cron: '* * 2-3 * * * *' }],
    ['a window in place of a schedule', NIGHTS, { cron: undefined, window: { start: '1:0:0', stop: '5:0:0' } }],
    ['another wait', WAIT, { load_balancer_wait_ms: 60_000 }],
  ])('goes ahead with %s', (_name, variables, ours) => {
    expect(explain(env(variables), ours)).toBeUndefined();
  });

  it('goes ahead where upstream never ran', () => {
    expect(explainDropped(upstreamSettings({}), STOCK)).toBeUndefined();
  });
});
