import { DEFAULT_LIFETIMES } from '@brupop/controller/certificates/settings';
import { formatDuration } from '@brupop/models/duration';
import { DEFAULT_NAMESPACE } from '@brupop/models/names';
import { DEFAULT_TIMEOUTS } from '@brupop/models/timeouts';
import root from '../../package.json' with { type: 'json' };
import { type JsonSchema, Setting, type Settings } from './chart-files.ts';

// The one source of both charts' values.yaml and values.schema.json, and of their tables in the docs.

/** JSON Schema has no flag for case. */
function anyCase(...words: string[]): string {
  return words.join('|').replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
}

function matching(pattern: string): JsonSchema {
  return { type: 'string', pattern: `^\\s*(${pattern})\\s*$` };
}

/** A whole number, quoted or not. */
function whole(minimum: number, pattern: string, maximum?: number): JsonSchema {
  return { ...matching(pattern), type: ['integer', 'string'], minimum, maximum };
}

function closed(properties: Record<string, JsonSchema>, required?: string[]): JsonSchema {
  return { type: 'object', properties, required, additionalProperties: false };
}

const TEXT = { type: 'string' };
const SCALAR = { type: ['string', 'number', 'boolean'] };
const OBJECT = { type: 'object' };
const OBJECTS = { type: 'array', items: OBJECT };
const STRINGS = { type: 'object', additionalProperties: SCALAR };
const SWITCH = { ...matching(anyCase('true', 'false')), type: ['boolean', 'string'] };
const COUNT = whole(0, '[0-9]+');
const PORT = whole(1, '[1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]', 65535);
const TIME_OF_DAY = matching('([01]?[0-9]|2[0-3]):[0-5]?[0-9](:[0-5]?[0-9])?');
const DURATION = matching('([0-9.]+ *[A-Za-z]+ *)*');
const NAMESPACE = '[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?';
const QUANTITIES = { type: 'object', additionalProperties: { type: ['string', 'number', 'null'] } };
const RESOURCES = closed({ requests: QUANTITIES, limits: QUANTITIES, claims: OBJECTS });
const VARIABLES = { type: 'array', items: closed({ name: TEXT, value: SCALAR, valueFrom: OBJECT }, ['name']) };

const namespace = new Setting(
  { type: 'string', pattern: `^(${NAMESPACE})?$` },
  DEFAULT_NAMESPACE,
  "Where the operator runs. It has to exist, and both charts have to agree. Empty: the release's namespace.",
);
const servicePort = new Setting(PORT, '443', "The port of the apiserver's Service. Both charts have to agree.");
const certificateSource = new Setting(
  { enum: ['controller', 'cert-manager'] },
  'controller',
  "Who issues the apiserver's certificate: `controller` or `cert-manager`. Both charts have to agree.",
);
const unusedName = new Setting(TEXT, '', 'Accepted and, as upstream, without effect on any object.');

function placement(priorityClassName: string): Settings {
  return {
    tolerations: new Setting(OBJECTS, [], 'Tolerations of the pods.'),
    nodeSelector: new Setting(STRINGS, {}, 'Labels that their nodes must have.'),
    podAffinity: new Setting(OBJECT, {}, 'Pod affinity.'),
    podAntiAffinity: new Setting(OBJECT, {}, 'Pod anti-affinity. Empty: prefer different nodes, then different zones.'),
    topologySpreadConstraints: new Setting(OBJECTS, [], 'Spread constraints. They may hold Helm templates.'),
    priorityClassName: new Setting(TEXT, priorityClassName, 'Their PriorityClass.'),
  };
}

function resources(cpu: string, memory: string, limit: string): Settings {
  const value = { requests: { cpu, memory }, limits: { memory: limit } };
  return { resources: new Setting(RESOURCES, value, 'Requests and limits. A CPU limit under 100m is refused.') };
}

function forEachComponent(settings: Settings): Settings {
  return { agent: settings, apiserver: settings, controller: settings };
}

function monitoringObject(what: string): Settings {
  return {
    enabled: new Setting(SWITCH, false, `Create ${what}.`),
    labels: new Setting(STRINGS, {}, 'Labels by which your monitoring finds it.'),
  };
}

export const SHADOW_VALUES: Settings = {
  namespace,
  apiserver_service_port: servicePort,
  certificates: { source: certificateSource },
  nameOverride: unusedName,
  fullnameOverride: unusedName,
};

export const OPERATOR_VALUES: Settings = {
  namespace,
  image: new Setting(
    matching('\\S+'),
    `localhost/brupop:${root.version}`,
    'The image of all three programs. The default is a placeholder: build the image and name it here.',
  ),
  image_pull_policy: new Setting({ enum: ['Always', 'IfNotPresent', 'Never'] }, 'IfNotPresent', 'When to pull it.'),
  image_pull_secrets: new Setting(
    { type: ['array', 'string'] },
    [],
    'Secrets to pull it with: a list such as `[{name: ecr}]`, or that list inside a string.',
  ),
  max_concurrent_updates: new Setting(
    whole(1, `\\+?0*[1-9][0-9]*|${anyCase('unlimited')}`),
    '1',
    'How many nodes may be disrupted at once, or `unlimited` (1,000). For policies that set no budget.',
  ),
  scheduler_cron_expression: new Setting(
    TEXT,
    '* * * * * * *',
    'When updates may start, in UTC: second, minute, hour, day, month, weekday, year. For policies without windows.',
  ),
  update_window_start: new Setting(
    TIME_OF_DAY,
    '0:0:0',
    'With `update_window_stop`, a daily window in UTC. A cron expression other than the default outranks it.',
  ),
  update_window_stop: new Setting(TIME_OF_DAY, '0:0:0', 'The end of that window. Both at `0:0:0`: no window.'),
  exclude_from_lb_wait_time_in_sec: new Setting(
    COUNT,
    '0',
    'If positive, take a node out of load balancers and wait this many seconds before draining it.',
  ),
  update_check_interval: new Setting(DURATION, '2m', 'How often each agent looks for a new release.'),
  timeouts: new Setting(
    closed(Object.fromEntries(Object.keys(DEFAULT_TIMEOUTS).map((name) => [name, DURATION]))),
    {},
    "The controller's deadlines by name, such as `{drain: 30m}`.",
  ),
  lease_duration: new Setting(DURATION, '15s', 'How long the standby controller waits for a leader that has died.'),
  hooks: {
    namespaces: new Setting(
      { type: 'array', items: { type: 'string', pattern: `^${NAMESPACE}$` } },
      [],
      "Namespaces in which the controller may run the Jobs of a policy's hooks. They have to exist.",
    ),
  },
  notifications: {
    secretName: new Setting(TEXT, '', "A Secret in the operator's namespace with a webhook's URL. Empty: none."),
    secretKey: new Setting({ type: 'string', pattern: '^[-._a-zA-Z0-9]+$' }, 'url', 'The key that holds the URL.'),
    format: new Setting(matching(anyCase('slack', 'json')), 'slack', '`slack` or `json`.'),
  },
  certificates: {
    source: certificateSource,
    caLifetime: new Setting(
      DURATION,
      formatDuration(DEFAULT_LIFETIMES.caLifetimeMs),
      "The lifetime of the controller's CA.",
    ),
    lifetime: new Setting(
      DURATION,
      formatDuration(DEFAULT_LIFETIMES.lifetimeMs),
      'The same for the serving certificate that it issues.',
    ),
    issuerRef: new Setting(
      closed({ name: TEXT, kind: TEXT, group: TEXT }),
      {},
      'With cert-manager, an issuer of your own that fills in `ca.crt`. Empty: the chart makes one.',
    ),
  },
  replicas: {
    apiserver: new Setting(COUNT, 3, 'Apiserver pods.'),
    controller: new Setting(COUNT, 2, 'Controller pods. One leads.'),
  },
  apiserver_internal_port: new Setting(PORT, '8443', 'The port on which the apiserver listens.'),
  apiserver_service_port: servicePort,
  controller_service_port: new Setting(PORT, '80', "The port of the Service for the controller's metrics."),
  agent: {
    runAsUser: new Setting(COUNT, 0, "The agent's user and group. Anything but root is untried on a real host."),
    seLinuxType: new Setting(
      { type: 'string', pattern: '^[a-z0-9_]+$' },
      'super_t',
      "The agent's SELinux type. The narrower `control_t` should do, but is untried on a real host.",
    ),
  },
  logging: {
    formatter: new Setting(
      matching(anyCase('full', 'compact', 'pretty', 'json')),
      'json',
      '`json`, or `full`, `compact` or `pretty` for text.',
    ),
    ansi_enabled: new Setting(SWITCH, 'false', 'Colour in text logs.'),
    ...forEachComponent({ tracing_filter: new Setting(TEXT, 'info', 'A level, then optionally `,module=level`.') }),
  },
  prometheus: {
    controller: { serviceMonitor: monitoringObject('a ServiceMonitor for the controller') },
    apiserver: { serviceMonitor: monitoringObject('a ServiceMonitor for the apiserver') },
    rules: {
      ...monitoringObject('a PrometheusRule with the alerts'),
      runbookUrl: new Setting(TEXT, '', 'Where you publish the runbook that the alerts link to.'),
    },
    dashboard: monitoringObject('a ConfigMap with the Grafana dashboard'),
  },
  networkPolicy: {
    enabled: new Setting(
      SWITCH,
      false,
      'Let agents reach only the apiserver, and close every port that is not served.',
    ),
    apiserverFrom: new Setting(
      OBJECTS,
      [],
      'Peers that may reach the apiserver besides agents. Include the control plane. Empty: anybody.',
    ),
    metricsFrom: new Setting(OBJECTS, [], "Peers that may read the controller's metrics. Empty: anybody."),
  },
  placement: {
    agent: {
      tolerations: new Setting(OBJECTS, [], 'Tolerations of the agent. Empty: it tolerates every taint.'),
      priorityClassName: new Setting(TEXT, '', 'Its PriorityClass.'),
    },
    apiserver: placement(''),
    controller: placement('brupop-controller-high-priority'),
  },
  resources: {
    agent: resources('5m', '24Mi', '96Mi'),
    apiserver: resources('10m', '64Mi', '256Mi'),
    controller: resources('10m', '96Mi', '256Mi'),
  },
  podLabels: new Setting(STRINGS, {}, 'Labels for every pod.'),
  podAnnotations: new Setting(STRINGS, {}, 'Annotations for every pod.'),
  extra: forEachComponent({
    labels: new Setting(STRINGS, {}, "Labels for all of this component's objects and pods."),
    annotations: new Setting(STRINGS, {}, 'Annotations for its objects.'),
    podLabels: new Setting(STRINGS, {}, 'Labels for its pods.'),
    podAnnotations: new Setting(STRINGS, {}, 'Annotations for its pods.'),
    env: new Setting(VARIABLES, [], "Environment variables, as in a pod spec. They replace the chart's own."),
  }),
  nameOverride: unusedName,
  fullnameOverride: unusedName,
};
