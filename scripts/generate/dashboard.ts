import { CERTIFICATE_EXPIRY } from './alerts.ts';

interface Panel {
  title: string;
  expr: string;
  /** The label that names each series. */
  by?: string;
  unit?: string;
  stacked?: boolean;
  /** A single figure turns red from this value. */
  alarmAt?: number;
}

const DATASOURCE = { type: 'prometheus', uid: '${datasource}' };
const GRID_WIDTH = 24;
const FIGURE = { w: 4, h: 4 };
const GRAPH = { w: 12, h: 8 };

const FIGURES: Panel[] = [
  {
    title: 'Up to date',
    expr: 'sum(max by (policy) (brupop_policy_nodes_up_to_date)) / sum(max by (policy) (brupop_policy_nodes))',
    unit: 'percentunit',
  },
  { title: 'Halted', expr: 'max(brupop_halted)', unit: 'bool_yes_no', alarmAt: 1 },
  { title: 'Paused', expr: 'max(brupop_paused)', unit: 'bool_yes_no', alarmAt: 1 },
  { title: 'Slots held', expr: 'max(brupop_slots_held)' },
  { title: 'Oldest slot', expr: 'max(brupop_oldest_slot_age_seconds)', unit: 's', alarmAt: 3600 },
  { title: 'Longest behind', expr: 'max(brupop_oldest_outdated_node_age_seconds)', unit: 's', alarmAt: 14 * 86_400 },
  { title: 'Failed nodes', expr: 'sum(max by (reason) (brupop_nodes{class="failed"}))', alarmAt: 1 },
  { title: 'Blocked nodes', expr: 'sum(max by (reason) (brupop_nodes{class="blocked"}))', alarmAt: 1 },
  { title: 'Failing update checks', expr: 'max(brupop_update_checks_failing)', alarmAt: 1 },
  { title: 'Leading controllers', expr: 'sum(brupop_controller_leader)' },
  { title: 'Connected agents', expr: 'sum(brupop_apiserver_streams)' },
  {
    title: 'Next certificate expiry',
    expr: `min(${CERTIFICATE_EXPIRY}) - time()`,
    unit: 's',
  },
];

function nodesBy(label: string, series: string, title: string): Panel {
  return { title, expr: `max by (${label}) (${series})`, by: label, stacked: true };
}

function hourly(label: string, counter: string, title: string): Panel {
  return { title, expr: `sum by (${label}) (increase(${counter}[1h]))`, by: label };
}

const GRAPHS: Panel[] = [
  nodesBy('bottlerocket_version', 'brupop_hosts_version', 'Nodes by version'),
  nodesBy('reason', 'brupop_nodes > 0', 'Nodes by reason'),
  nodesBy('state', 'brupop_hosts_state', 'Nodes by state'),
  nodesBy('policy', 'brupop_policy_nodes - brupop_policy_nodes_up_to_date', 'Nodes left, by policy'),
  hourly('outcome', 'brupop_attempts_total', 'Attempts in the last hour'),
  hourly('cause', 'brupop_attempt_failures_total', 'Failures in the last hour'),
  {
    title: 'Phase duration, 90th percentile of the last hour',
    expr: 'histogram_quantile(0.9, sum by (phase, le) (rate(brupop_phase_duration_seconds_bucket[1h])))',
    by: 'phase',
    unit: 's',
  },
  hourly('result', 'brupop_notifications_total', 'Notifications in the last hour'),
  {
    title: 'Apiserver requests',
    expr: 'sum by (code) (rate(brupop_apiserver_requests_total[5m]))',
    by: 'code',
    unit: 'reqps',
  },
  {
    title: 'Apiserver latency, 99th percentile',
    expr: 'histogram_quantile(0.99, sum by (route, le) (rate(brupop_apiserver_request_duration_seconds_bucket[5m])))',
    by: 'route',
    unit: 's',
  },
];

function position(size: typeof FIGURE, index: number, top: number): object {
  const perRow = GRID_WIDTH / size.w;
  return { ...size, x: (index % perRow) * size.w, y: top + Math.floor(index / perRow) * size.h };
}

function figure({ title, expr, unit = 'none', alarmAt }: Panel, index: number): object {
  const steps = [{ color: 'text', value: null }, ...(alarmAt === undefined ? [] : [{ color: 'red', value: alarmAt }])];
  return {
    type: 'stat',
    title,
    gridPos: position(FIGURE, index, 0),
    targets: [{ refId: 'A', expr, instant: true }],
    fieldConfig: { defaults: { unit, thresholds: { mode: 'absolute', steps } } },
  };
}

function graph({ title, expr, by = '', unit = 'none', stacked }: Panel, index: number): object {
  const top = Math.ceil((FIGURES.length * FIGURE.w) / GRID_WIDTH) * FIGURE.h;
  const custom = stacked ? { stacking: { mode: 'normal' }, fillOpacity: 40, lineInterpolation: 'stepAfter' } : {};
  return {
    type: 'timeseries',
    title,
    gridPos: position(GRAPH, index, top),
    targets: [{ refId: 'A', expr, legendFormat: `{{${by}}}` }],
    fieldConfig: { defaults: { unit, min: 0, custom } },
  };
}

export function dashboard(): object {
  const panels = [...FIGURES.map(figure), ...GRAPHS.map(graph)];
  return {
    uid: 'brupop',
    title: 'Bottlerocket updates',
    tags: ['brupop'],
    schemaVersion: 39,
    refresh: '30s',
    time: { from: 'now-24h', to: 'now' },
    templating: { list: [{ name: 'datasource', label: 'Prometheus', type: 'datasource', query: 'prometheus' }] },
    panels: panels.map((panel, index) => ({ id: index + 1, datasource: DATASOURCE, ...panel })),
  };
}
