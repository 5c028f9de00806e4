import { readHistory } from '@brupop/controller/history/read';
import { objectPath, Resources } from '@brupop/kube/paths';
import type { AttemptRecord } from '@brupop/models/record';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { named, render } from '../support/helm.ts';
import { eventually, type Prometheus, startPrometheus } from '../support/prometheus.ts';
import { type Receiver, startReceiver } from '../support/receiver.ts';
import { useWorkers } from '../support/workers.ts';

interface Monitor {
  selector: { matchLabels: Record<string, string> };
  endpoints: [{ port: string; scheme?: string; tlsConfig?: { serverName: string; ca: { configMap: KeyOf } } }];
}

interface KeyOf {
  name: string;
  key: string;
}

interface Data {
  data: Record<string, string>;
}

const ON = { enabled: true };
const MONITORING = {
  prometheus: { controller: { serviceMonitor: ON }, apiserver: { serviceMonitor: ON }, rules: ON, dashboard: ON },
};

// The Secret does not exist at first, which must not keep the controller from starting.
const { cluster } = useWorkers(2, {
  values: {
    notifications: { secretName: 'webhook', secretKey: 'url', format: 'json' },
    timeouts: { blockedDrain: '2s' },
  },
});

let receiver: Receiver;
let prometheus: Prometheus;
let chart: Awaited<ReturnType<typeof render>>;

/** What the Prometheus Operator would make of a ServiceMonitor. */
async function scrapeJob(program: 'controller' | 'apiserver', files: Record<string, string>) {
  const { selector, endpoints } = named(chart, 'ServiceMonitor', `brupop-${program}`).spec as unknown as Monitor;
  const [{ port, scheme, tlsConfig }] = endpoints;
  const labels = Object.entries(selector.matchLabels).map((pair) => pair.join('='));
  const ports = ['get', 'services', '-n', cluster.namespace, '-l', labels.join(), '-o'];
  expect(await cluster.kubectl(...ports, 'jsonpath={.items[*].spec.ports[*].name}')).toBe(port);
  if (tlsConfig) {
    const { name, key } = tlsConfig.ca.configMap;
    files['ca.crt'] = (await cluster.client.get<Data>(objectPath(Resources.configMaps, name, cluster.namespace))).data[
      key
    ]!;
  }
  return {
    job_name: program,
    scheme,
    tls_config: tlsConfig && { ca_file: 'ca.crt', server_name: tlsConfig.serverName },
    static_configs: [{ targets: [cluster.addressOf(program)], labels: { namespace: cluster.namespace } }],
  };
}

beforeAll(async () => {
  receiver = await startReceiver();
  const metadata = { name: 'webhook', namespace: cluster.namespace };
  await cluster.apply({ apiVersion: 'v1', kind: 'Secret', metadata, data: { url: btoa(`${receiver.url}\n`) } });

  chart = await render(MONITORING);
  const files = { 'rules.yml': JSON.stringify(named(chart, 'PrometheusRule', 'brupop').spec) };
  const scrape_configs = [await scrapeJob('controller', files), await scrapeJob('apiserver', files)];
  prometheus = await startPrometheus({ rule_files: ['rules.yml'], scrape_configs }, files);
  await eventually(async () => expect(await prometheus.query('up == 1')).toHaveLength(2));
});

afterAll(async () => {
  receiver.close();
  await prometheus.stop();
});

const notices = (event: string) => receiver.bodies.filter((body) => body.event === event);
const records = async () => (await readHistory(cluster.client, cluster.namespace)).records;

test('brupop#57: a rollout is announced, and each step shows in kubectl describe node', async () => {
  const nodes = cluster.labelledNodes();
  await cluster.rollOut('1.21.0');
  await cluster.waitFor('the notification of the finish', () => notices('RolloutFinished').length);
  expect(receiver.bodies).toMatchObject([
    { event: 'RolloutStarted', policy: 'default', version: '1.21.0' },
    { event: 'RolloutFinished', policy: 'default', version: '1.21.0', updated: nodes.length },
  ]);

  const described = await cluster.waitFor('the last Event', async () => {
    const text = await cluster.kubectl('describe', 'node', nodes[0]!);
    return text.includes('UpdateSucceeded') && text;
  });
  expect(described.match(/(?<=Normal +)Update\w+/g)!.sort()).toEqual(
    ['UpdateStaging', 'UpdateDraining', 'UpdateRebooting', 'UpdateMonitoring', 'UpdateSucceeded'].sort(),
  );
});

test('each attempt is in the history and, as JSON, in the log', async () => {
  const nodes = cluster.labelledNodes();
  await cluster.waitFor(
    'the records',
    () => cluster.logs('controller').split('attempt recorded').length > nodes.length,
  );
  const history = await records();
  expect(history.map(({ node }) => node).sort()).toEqual(nodes.sort());
  expect(history[0]).toMatchObject({
    provider_id: cluster.node(history[0]!.node)!.spec!.providerID,
    from_version: '1.20.0',
    to_version: '1.21.0',
    outcome: 'Succeeded',
    policy: 'default',
  });
  expect(Object.keys(history[0]!.times)).toEqual(
    expect.arrayContaining(['started', 'staged', 'slot', 'cordoned', 'permitted', 'returned', 'ended']),
  );
  const lines = cluster.logs('controller').match(/^\{.*"attempt recorded".*$/gm)!;
  expect(lines.map((line) => (JSON.parse(line) as { record: AttemptRecord }).record)).toEqual(history);
});

test('every query of the dashboard returns data, and no alert is even pending', async () => {
  const text = (named(chart, 'ConfigMap', 'brupop-dashboard') as unknown as Data).data['brupop.json']!;
  const { panels } = JSON.parse(text) as { panels: { title: string; targets: { expr: string }[] }[] };
  expect(panels.length).toBeGreaterThan(10);
  await eventually(async () => {
    for (const { title, targets } of panels) {
      const values = (await prometheus.query(targets[0]!.expr)).map(({ value }) => Number(value[1]));
      expect({ title, hasData: values.some(Number.isFinite) }).toEqual({ title, hasData: true });
    }
    const versions = await prometheus.query('brupop_hosts_version');
    expect(versions.map(({ metric, value }) => [metric.bottlerocket_version, Number(value[1])])).toEqual([
      ['1.21.0', cluster.labelledNodes().length],
    ]);
    expect(await prometheus.query('ALERTS')).toEqual([]);
  });
});

test('a node that cannot be drained is reported as stuck', async () => {
  const [node] = cluster.labelledNodes() as [string];
  const database = await cluster.deploy('database', { nodes: [node], budget: { maxUnavailable: 0 } });
  cluster.release('1.22.0');
  const notice = await cluster.waitFor('the notification', () => notices('NodeStuck')[0]);
  expect(notice).toMatchObject({ node, reason: 'DrainBlocked', text: expect.stringContaining('default/database') });
  await cluster.delete(database);
  await cluster.waitForVersion('1.22.0');
});

test('a halt is notified, and raises its alert', async () => {
  cluster.release('1.23.0', { fault: 'boot-fails' });
  const notice = await cluster.waitFor('the notification', () => notices('RolloutHalted')[0]);
  expect(notice).toMatchObject({ version: '1.23.0', reason: 'WrongVersion' });
  await eventually(async () => {
    expect(await prometheus.query('ALERTS{alertname="BrupopRolloutHalted",version="1.23.0"}')).toHaveLength(1);
  });
  expect(notices('RolloutFinished').map(({ version }) => version)).toEqual(['1.21.0', '1.22.0']);
});

test('a receiver that never answers does not hold up a rollout, and its URL is in no log', async () => {
  receiver.answers.push(...Array<'hang'>(100).fill('hang'));
  await cluster.rollOut('1.24.0');
  await cluster.waitFor('the start to be sent', () => receiver.answers.length < 100);
  expect(notices('RolloutFinished').map(({ version }) => version)).not.toContain('1.24.0');
  expect(cluster.logs()).not.toContain('s3cret');
});

test('records outlive their Node', async () => {
  const [node] = cluster.labelledNodes() as [string];
  await cluster.removeNode(node);
  await cluster.waitFor('its shadow to go', () => !cluster.shadow(node));
  expect(await records()).toContainEqual(expect.objectContaining({ node, to_version: '1.21.0' }));
});
