import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createMetrics } from '@brupop/apiserver/metrics';
import { ControllerMetrics } from '@brupop/controller/metrics/metrics';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { named, render } from '../support/helm.ts';
import { NOW, observed } from '../support/observations.ts';
import { eventually, type Prometheus, startPrometheus } from '../support/prometheus.ts';

// The chart's rules in a real Prometheus, over the programs' real metrics. Each situation is scraped as a namespace of
// its own, so that an alert has to fire in its situation and stay quiet in all the others.

interface Rule {
  alert: string;
  annotations: Record<string, string>;
}

type Situation = () => { registry: { metrics: () => Promise<string> } };

const [MINUTE, DAY] = [60_000, 86_400_000];
const RUNBOOK = 'https://wiki.example.com/runbook';

function controller(metrics: ControllerMetrics, beforeScrape?: (metrics: ControllerMetrics) => void): Situation {
  return () => {
    beforeScrape?.(metrics);
    return metrics;
  };
}

function apiserver(failingPercent: number, daysLeft: number): Situation {
  const certificateExpiry = () => Date.now() + daysLeft * DAY;
  const metrics = createMetrics({
    streams: () => 1,
    streamCapacity: () => 2500,
    shadowsCurrent: () => true,
    certificateExpiry,
  });
  return () => {
    metrics.requests.inc({ route: '/report', code: '503' }, failingPercent);
    metrics.requests.inc({ route: '/report', code: '200' }, 100 - failingPercent);
    return metrics;
  };
}

/** By the alert that each should raise, with a suffix where there are several. */
const TROUBLE: Record<string, Situation> = {
  BrupopRolloutHalted: controller(observed([{ reason: 'Halted', target: '1.21.0' }], ['1.21.0'])),
  BrupopSlotHeldTooLong: controller(observed([{ reason: 'Rebooting', slotSince: NOW - 61 * MINUTE }])),
  BrupopNodesFailing: controller(observed([{ reason: 'DrainBlocked' }])),
  BrupopNodesOutdated: controller(observed([{ reason: 'Paused', outdatedSince: NOW - 15 * DAY }])),
  BrupopUpdateChecksFailing: controller(observed([{ checkError: 'no route' }])),
  BrupopAgentsUnavailable: controller(observed([{ reason: 'AgentMissing' }])),
  BrupopMisconfigured: controller(observed([{ reason: 'InvalidPolicy' }])),
  BrupopNoLeader: controller(new ControllerMetrics()),
  'BrupopCertificateExpiring-ca': controller(observed([]), (it) => it.setCertificateExpiry('ca', Date.now() + 6 * DAY)),
  'BrupopCertificateExpiring-served': apiserver(0, 6),
  BrupopApiserverErrors: apiserver(20, 90),
  BrupopNotificationsFailing: controller(observed([]), (it) => it.recordNotification('failed')),
};

const CALM: Record<string, Situation> = {
  idle: controller(observed([{}, {}])),
  'just-within-limits': controller(
    observed([{ reason: 'Draining', slotSince: NOW - 59 * MINUTE, outdatedSince: NOW - 13 * DAY }]),
    (it) => {
      it.setCertificateExpiry('ca', Date.now() + 8 * DAY);
      it.recordNotification('sent');
    },
  ),
  'halt-overtaken': controller(observed([{ reason: 'WaitingForSlot', target: '1.22.0' }], ['1.21.0'])),
  'a-few-errors': apiserver(5, 8),
};

const SITUATIONS = { ...TROUBLE, ...CALM, standby: controller(new ControllerMetrics()) } as Record<string, Situation>;
const targets = createServer((request, response) => {
  void SITUATIONS[request.url!.slice(1)]!()
    .registry.metrics()
    .then((text) => response.end(text));
});

let rules: Rule[];
let prometheus: Prometheus;

async function firing() {
  const series = await prometheus.query('ALERTS{alertstate="firing"}');
  return series.map(({ metric }) => `${metric.alertname} in ${metric.namespace ?? 'no namespace'}`).sort();
}

beforeAll(async () => {
  const objects = await render({ prometheus: { rules: { enabled: true, runbookUrl: RUNBOOK } } });
  const { groups } = named(objects, 'PrometheusRule', 'brupop').spec as unknown as { groups: { rules: Rule[] }[] };
  rules = groups.flatMap((group) => group.rules);

  await once(targets.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${(targets.address() as AddressInfo).port}`;
  const static_configs = Object.keys(SITUATIONS).map((name) => ({
    targets: [address],
    labels: { __metrics_path__: `/${name}`, instance: name, namespace: name === 'standby' ? 'idle' : name },
  }));
  const withoutWaiting = { groups: [{ name: 'brupop', rules: rules.map((rule) => ({ ...rule, for: '0s' })) }] };
  prometheus = await startPrometheus(
    { rule_files: ['rules.yml'], scrape_configs: [{ job_name: 'brupop', static_configs }] },
    { 'rules.yml': JSON.stringify(withoutWaiting) },
  );
});

afterAll(async () => {
  targets.close().closeAllConnections();
  await prometheus.stop();
});

test('every alert has a situation here, and links to a section of the runbook', () => {
  const alerts = rules.map(({ alert }) => alert);
  expect(new Set(alerts)).toEqual(new Set(Object.keys(TROUBLE).map((name) => name.split('-')[0])));
  const headings = readFileSync('docs/runbook.md', 'utf8').match(/(?<=^### )Brupop\w+$/gm)!;
  expect(rules.map(({ annotations }) => annotations.runbook_url)).toEqual(
    headings.map((heading) => `${RUNBOOK}#${heading.toLowerCase()}`),
  );
});

test('each alert fires in its own situation and in no other', async () => {
  await eventually(async () => {
    const scraped = await prometheus.query('sum_over_time(up[1h]) >= 3');
    expect(scraped).toHaveLength(Object.keys(SITUATIONS).length);
  });
  const expected = Object.keys(TROUBLE).map((name) => `${name.split('-')[0]} in ${name}`);
  await eventually(async () => expect(await firing()).toEqual(expected.sort()));

  const { alerts } = await prometheus.api<{ alerts: Rule[] }>('alerts');
  const summaries = alerts.map(({ annotations }) => annotations.summary);
  expect(summaries).toContain('Bottlerocket 1.21.0 is halted (Unhealthy).');
  expect(summaries.join()).not.toMatch(/error expanding|\{\{|\(\)/);
});

test('when nothing can be scraped, that raises an alert too', async () => {
  targets.close().closeAllConnections();
  await eventually(async () => expect(await firing()).toContain('BrupopNoLeader in no namespace'));
});
