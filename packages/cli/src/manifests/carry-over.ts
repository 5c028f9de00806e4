import { isDeepStrictEqual } from 'node:util';
import {
  type Container,
  mainContainer,
  type PodTemplate,
  type Program,
  PROGRAMS,
  type UpstreamTemplates,
} from '@brupop/controller/upstream/templates';
import type { Manifest, Workload } from './manifest.ts';

type Variable = NonNullable<Container['env']>[number];

export interface UpstreamInstall {
  templates: UpstreamTemplates;
  servicePorts: Partial<Record<Program, number>>;
}

const LOAD_BALANCER_WAIT = 'EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC';
/** Our stock values for these would outrank an update window, or whatever `envFrom` supplies. */
const STOCK_VARIABLES = ['SCHEDULER_CRON_EXPRESSION', 'MAX_CONCURRENT_UPDATE'];

const POD_FIELDS = [
  'tolerations',
  'nodeSelector',
  'topologySpreadConstraints',
  'priorityClassName',
  'imagePullSecrets',
  'hostNetwork',
  'hostAliases',
  'dnsPolicy',
  'dnsConfig',
] as const;

const SET_BY_KUBERNETES = ['pod-template-hash', 'kubectl.kubernetes.io/restartedAt'];

const SERVER_RESOURCES = { limits: { memory: '256Mi' }, requests: { cpu: '10m', memory: '40Mi' } };
const UPSTREAM_RESOURCES = {
  agent: { limits: { cpu: '10m', memory: '50Mi' }, requests: { cpu: '5m', memory: '8Mi' } },
  apiserver: SERVER_RESOURCES,
  controller: SERVER_RESOURCES,
};

function setVariable(container: Container, variable: Variable): void {
  container.env = [...(container.env ?? []).filter(({ name }) => name !== variable.name), variable];
}

function withoutGenerated(entries: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(entries).filter(([key]) => !SET_BY_KUBERNETES.includes(key)));
}

function carryPod({ template, pod }: Workload, { metadata, spec }: PodTemplate): void {
  const annotations = { ...template.metadata?.annotations, ...withoutGenerated(metadata?.annotations) };
  template.metadata = {
    labels: { ...template.metadata?.labels, ...withoutGenerated(metadata?.labels) },
    ...(Object.keys(annotations).length > 0 && { annotations }),
  };
  for (const field of POD_FIELDS) {
    if (spec?.[field] !== undefined) Object.assign(pod, { [field]: spec[field] });
  }
  pod.affinity = { ...pod.affinity, ...spec?.affinity };
}

function carryEnvironment(manifest: Manifest, program: Program, theirs: Container | undefined): void {
  const { container } = manifest.workload(program);
  const controller = manifest.workload('controller').container;
  container.env = container.env?.filter(({ name }) => !STOCK_VARIABLES.includes(name));
  if (theirs?.envFrom) container.envFrom = theirs.envFrom;
  for (const variable of theirs?.env ?? []) {
    // Upstream's agent does the waiting; here the controller does.
    if (variable.name !== LOAD_BALANCER_WAIT) setVariable(container, variable);
    else if (program === 'agent') setVariable(controller, variable);
  }
}

function carryPorts(manifest: Manifest, { servicePorts }: UpstreamInstall): void {
  const { apiserver: servicePort, controller: metricsPort } = servicePorts;
  if (metricsPort) manifest.servicePort('controller').port = metricsPort;
  if (servicePort) {
    manifest.servicePort('apiserver').port = servicePort;
    manifest.webhookService().port = servicePort;
    setVariable(manifest.workload('agent').container, { name: 'APISERVER_SERVICE_PORT', value: String(servicePort) });
  }

  const { container } = manifest.workload('apiserver');
  const port = Number(container.env?.find(({ name }) => name === 'APISERVER_INTERNAL_PORT')?.value);
  if (!port) return;
  manifest.servicePort('apiserver').targetPort = port;
  for (const entry of container.ports ?? []) entry.containerPort = port;
  for (const probe of [container.readinessProbe, container.livenessProbe]) {
    if (probe?.httpGet) probe.httpGet.port = port;
  }
}

function leftBehind(program: Program, template: PodTemplate): string[] {
  const { containers = [], initContainers = [], volumes = [] } = template.spec ?? {};
  const container = mainContainer(template);
  const { resources = {}, envFrom } = container ?? {};
  const resized = Object.keys(resources).length > 0 && !isDeepStrictEqual(resources, UPSTREAM_RESOURCES[program]);
  return [
    ...(resized ? [`resources ${JSON.stringify(resources)}, sized for another program`] : []),
    ...(program === 'agent' && envFrom ? [`${LOAD_BALANCER_WAIT} from envFrom, if it is set there`] : []),
    ...[...initContainers, ...containers].filter((other) => other !== container).map(({ name }) => `container ${name}`),
    ...volumes.filter(({ name }) => !name.startsWith('bottlerocket-')).map(({ name }) => `volume ${name}`),
  ].map((what) => `not carried over from upstream's ${program}: ${what}`);
}

/** Edits the manifest to run as upstream did. Returns a warning for each edit that it leaves behind. */
export function carryOver(manifest: Manifest, upstream: UpstreamInstall): string[] {
  const warnings: string[] = [];
  for (const program of PROGRAMS) {
    const template = upstream.templates[program];
    if (!template) {
      warnings.push(`found no trace of upstream's ${program}, so none of its settings are carried over`);
      continue;
    }
    carryPod(manifest.workload(program), template);
    carryEnvironment(manifest, program, mainContainer(template));
    warnings.push(...leftBehind(program, template));
  }
  carryPorts(manifest, upstream);
  return warnings;
}
