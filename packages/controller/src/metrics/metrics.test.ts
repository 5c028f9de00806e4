import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { attemptRecord, NOW, observed } from '../../../../test/support/observations.ts';
import { MAX_VERSION_LABELS } from './fleet-gauges.ts';
import { ControllerMetrics } from './metrics.ts';
import { serveMetrics } from './server.ts';

async function samples(metrics: ControllerMetrics, name = 'brupop_') {
  return (await metrics.registry.metrics()).split('\n').filter((line) => line.startsWith(name));
}

describe('controller metrics', () => {
  test("keep upstream's two gauges", async () => {
    const metrics = observed([{}, {}, { state: 'MonitoringUpdate', version: '1.21.0' }]);
    expect(await samples(metrics, 'brupop_hosts_')).toEqual([
      'brupop_hosts_state{state="Idle"} 2',
      'brupop_hosts_state{state="StagedAndPerformedUpdate"} 0',
      'brupop_hosts_state{state="RebootedIntoUpdate"} 0',
      'brupop_hosts_state{state="MonitoringUpdate"} 1',
      'brupop_hosts_state{state="ErrorReset"} 0',
      'brupop_hosts_version{bottlerocket_version="1.20.0"} 2',
      'brupop_hosts_version{bottlerocket_version="1.21.0"} 1',
    ]);
  });

  test('count reasons and failing checks, and measure ages at the scrape', async () => {
    const metrics = observed([
      { reason: 'Draining', slotSince: NOW - 90_000, outdatedSince: NOW - 200_000 },
      { reason: 'Draining', slotSince: NOW - 10_000, outdatedSince: NOW - 500_000 },
      { checkError: 'no route' },
    ]);
    expect(await samples(metrics)).toEqual(
      expect.arrayContaining([
        'brupop_nodes{reason="Draining",class="working"} 2',
        'brupop_nodes{reason="Halted",class="blocked"} 0',
        'brupop_slots_held 2',
        'brupop_oldest_slot_age_seconds 90',
        'brupop_oldest_outdated_node_age_seconds 500',
        'brupop_update_checks_failing 1',
      ]),
    );
  });

  test('say nothing of the fleet once the lead is lost', async () => {
    const metrics = observed([{}]);
    await samples(metrics);
    metrics.setLeader(false);
    const gauges = (await samples(metrics)).filter((line) => !/_total|_duration_/.test(line));
    expect(gauges).toEqual(['brupop_controller_leader 0']);
  });

  test("an agent's junk version makes no series, and even kubelets' junk is bounded", async () => {
    expect(await samples(observed([{ reported: '6.6.6' }]), 'brupop_hosts_version')).toEqual([
      'brupop_hosts_version{bottlerocket_version="1.20.0"} 1',
    ]);
    const junk = Array.from({ length: 500 }, (_, index) => ({ version: `9.0.${index}` }));
    const lines = await samples(observed([...junk, {}, {}]), 'brupop_hosts_version');
    expect(lines).toHaveLength(MAX_VERSION_LABELS + 1);
    expect(lines[0]).toBe('brupop_hosts_version{bottlerocket_version="1.20.0"} 2');
    expect(lines.at(-1)).toBe('brupop_hosts_version{bottlerocket_version="other"} 481');
  });

  test('a halt counts only while some node runs the version or is heading for it', async () => {
    expect(await samples(observed([{ target: '1.21.0' }], ['1.21.0']), 'brupop_halted')).toEqual([
      'brupop_halted 1',
      'brupop_halted_version{version="1.21.0",cause="Unhealthy"} 1',
    ]);
    expect(await samples(observed([{ target: '1.22.0' }], ['1.21.0']), 'brupop_halted')).toEqual(['brupop_halted 0']);
  });

  test('an attempt counts once, with the phases that it reached', async () => {
    const metrics = new ControllerMetrics();
    const at = (seconds: number) => new Date(NOW + seconds * 1000).toISOString();
    const times = { started: at(0), staged: at(20), slot: at(50), cordoned: at(51), ended: at(171) };
    metrics.recordAttempt(attemptRecord({ outcome: 'Failed', cause: 'any "text"', times }));
    expect(await samples(metrics)).toEqual(
      expect.arrayContaining([
        'brupop_attempts_total{outcome="Failed"} 1',
        'brupop_attempts_total{outcome="Succeeded"} 0',
        'brupop_attempt_failures_total{cause="other"} 1',
        'brupop_phase_duration_seconds_sum{phase="stage"} 20',
        'brupop_phase_duration_seconds_sum{phase="queue"} 30',
        'brupop_phase_duration_seconds_sum{phase="drain"} 120',
        'brupop_phase_duration_seconds_count{phase="reboot"} 0',
      ]),
    );
  });

  test('are all in the manual', () => {
    const manual = readFileSync('docs/monitoring.md', 'utf8');
    const names = new ControllerMetrics().registry.getMetricsAsArray().map(({ name }) => name);
    expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
  });
});

test('the listener takes every address, serves metrics and liveness at once, and readiness when told', async () => {
  let ready = false;
  const { registry } = observed([{}]);
  const server = await serveMetrics({ registry, port: 0, isReady: () => ready });
  try {
    // Not localhost: a kubelet probes the pod's own address.
    const get = (path: string) => fetch(`http://127.0.0.2:${server.port}${path}`);
    expect(await (await get('/metrics')).text()).toContain('brupop_controller_leader 1');
    expect([(await get('/healthz')).status, (await get('/readyz')).status]).toEqual([200, 503]);
    ready = true;
    expect((await get('/readyz')).status).toBe(200);
  } finally {
    await server.close();
  }
});
