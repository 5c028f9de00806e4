import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { objectPath, Resources } from '@brupop/kube/paths';
import { DEFAULT_NAMESPACE, GROUP, Label, SHADOW_CRD, shadowName } from '@brupop/models/names';
import type { State } from '@brupop/models/shadow';
import type { Cluster } from './cluster.ts';

// A stand-in for an install of upstream: its names, immutable fields and settings, with pods that run nothing.

export interface UpstreamOptions {
  ports: { apiserver: number; controller: number };
  controllerEnv: Record<string, string>;
  agentEnv: Record<string, string>;
}

const namespace = DEFAULT_NAMESPACE;
const RBAC = 'rbac.authorization.k8s.io';
const AGENT_RESOURCES = { limits: { cpu: '10m', memory: '50Mi' }, requests: { cpu: '5m', memory: '8Mi' } };

export function upstreamDefinition({ ports }: UpstreamOptions): object {
  const version = (name: string) => ({
    name,
    served: true,
    storage: name === 'v2',
    subresources: { status: {} },
    schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
  });
  const service = { name: 'brupop-apiserver', namespace, path: '/crdconvert', port: ports.apiserver };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: SHADOW_CRD, annotations: { 'cert-manager.io/inject-ca-from': `${namespace}/root-certificate` } },
    spec: {
      group: GROUP,
      scope: 'Namespaced',
      names: { kind: 'BottlerocketShadow', plural: 'bottlerocketshadows', shortNames: ['brs'] },
      conversion: {
        strategy: 'Webhook',
        webhook: { conversionReviewVersions: ['v2', 'v1'], clientConfig: { service } },
      },
      versions: [version('v2'), version('v1')],
    },
  };
}

function component(program: string, env: Record<string, string>, pod: object = {}, container: object = {}) {
  const labels = { [Label.component]: program === 'controller' ? 'brupop-controller' : program };
  const [account, role] = [`brupop-${program}-service-account`, `brupop-${program}-role`];
  const variables = Object.entries({ LOGGING_FORMATTER: 'pretty', ...env }).map(([name, value]) => ({ name, value }));
  const image = 'registry.example/upstream:v1.4.0';
  const containers = [{ name: 'brupop', image, command: [`./${program}`], env: variables, ...container }];
  return {
    identity: [
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: account, namespace } },
      {
        apiVersion: `${RBAC}/v1`,
        kind: 'ClusterRole',
        metadata: { name: role },
        rules: [{ apiGroups: [''], resources: ['nodes'], verbs: ['list', 'patch'] }],
      },
      {
        apiVersion: `${RBAC}/v1`,
        kind: 'ClusterRoleBinding',
        metadata: { name: `${role}-binding` },
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
        subjects: [{ kind: 'ServiceAccount', name: account, namespace }],
      },
    ],
    service: (name: string, port: object) => ({
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name, namespace, labels },
      spec: { selector: labels, ports: [port] },
    }),
    workload: (kind: string, name: string, spec: object = {}) => ({
      apiVersion: 'apps/v1',
      kind,
      metadata: { name, namespace, labels },
      spec: {
        ...spec,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { serviceAccountName: account, containers, ...pod } },
      },
    }),
  };
}

export function upstreamOperator({ ports, controllerEnv, agentEnv }: UpstreamOptions): object[] {
  const agent = component(
    'agent',
    agentEnv,
    {
      nodeSelector: { [Label.interfaceVersion]: '2.0.0' },
      volumes: [{ name: 'bottlerocket-api-socket', hostPath: { path: '/run/api.sock', type: 'Socket' } }],
    },
    { resources: AGENT_RESOURCES, volumeMounts: [{ name: 'bottlerocket-api-socket', mountPath: '/run/api.sock' }] },
  );
  const apiserver = component(
    'apiserver',
    { APISERVER_INTERNAL_PORT: '8443' },
    { volumes: [{ name: 'bottlerocket-tls-keys', secret: { secretName: 'brupop-apiserver-certificate' } }] },
    { ports: [{ containerPort: 8443 }], volumeMounts: [{ name: 'bottlerocket-tls-keys', mountPath: '/etc/keys' }] },
  );
  const controller = component('controller', controllerEnv, { priorityClassName: 'brupop-controller-high-priority' });
  return [
    {
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name: 'brupop-controller-high-priority' },
      value: 1_000_000,
      preemptionPolicy: 'Never',
    },
    ...[agent, apiserver, controller].flatMap(({ identity }) => identity),
    apiserver.service('brupop-apiserver', { port: ports.apiserver, targetPort: 8443 }),
    controller.service('brupop-controller-server', { name: 'main', port: ports.controller, targetPort: 8080 }),
    agent.workload('DaemonSet', 'brupop-agent'),
    apiserver.workload('Deployment', 'brupop-apiserver', {
      replicas: 3,
      strategy: { rollingUpdate: { maxUnavailable: '33%' } },
    }),
    controller.workload('Deployment', 'brupop-controller-deployment', { replicas: 1, strategy: { type: 'Recreate' } }),
  ];
}

export function asManifest(objects: object[]): string {
  return objects.map((object) => `---\n${JSON.stringify(object)}\n`).join('');
}

/** A chart that renders these objects whatever the values, and has upstream's default for the agent's resources. */
export function writeChart(parent: string, name: string, objects: object[]): string {
  const dir = join(parent, name);
  mkdirSync(join(dir, 'templates'), { recursive: true });
  writeFileSync(join(dir, 'Chart.yaml'), JSON.stringify({ apiVersion: 'v2', name, version: '1.4.0' }));
  writeFileSync(join(dir, 'values.yaml'), JSON.stringify({ resources: { agent: { resources: AGENT_RESOURCES } } }));
  writeFileSync(join(dir, 'templates', 'all.yaml'), asManifest(objects));
  return dir;
}

/** Where upstream had got to with one node. */
export interface Left {
  spec: State;
  status: State;
  host?: 'prepared' | 'activated' | 'rebooted';
  cordoned?: boolean;
  excluded?: boolean;
  crashes?: number;
}

const HOST_ACTIONS = ['refresh-updates', 'prepare-update', 'activate-update', 'reboot'];
const ACTIONS_DONE = { prepared: 2, activated: 3, rebooted: 4 };
const LONG_AGO = '2024-05-01T10:00:00.123456789+00:00';

/** Puts the host, the Node and the shadow in that state of an update from 1.20.0 to `version`. */
export async function leave(cluster: Cluster, name: string, left: Left, version: string): Promise<void> {
  await cluster.patchNode(name, {
    metadata: { labels: { [Label.excludeFromLoadBalancers]: left.excluded ? 'True' : null } },
    spec: { unschedulable: left.cordoned },
  });
  const host = cluster.host(name);
  for (const action of HOST_ACTIONS.slice(0, left.host ? ACTIONS_DONE[left.host] : 0)) {
    const isFree = () => host.handle('GET', '/updates/status').status !== 423;
    await cluster.waitFor(`${name}'s update lock`, isFree);
    host.handle('POST', `/actions/${action}`);
  }
  if (left.host === 'rebooted') {
    await cluster.waitFor(`${name} to be back`, () => cluster.node(name)?.status?.nodeInfo?.osImage.includes(version));
  }

  const { uid } = cluster.node(name)!.metadata;
  const path = objectPath(Resources.shadows, shadowName(name), namespace);
  await cluster.client.apply(path, {
    apiVersion: `${GROUP}/v2`,
    kind: 'BottlerocketShadow',
    metadata: { name: shadowName(name), ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name, uid }] },
    spec: { state: left.spec, version: left.spec === 'Idle' ? null : version, state_transition_timestamp: LONG_AGO },
  });
  const reportedSinceBoot = left.status === 'RebootedIntoUpdate' || left.status === 'MonitoringUpdate';
  await cluster.client.patch(`${path}/status`, {
    status: {
      current_state: left.status,
      current_version: reportedSinceBoot ? version : '1.20.0',
      target_version: version,
      crash_count: left.crashes ?? 0,
      state_transition_failure_timestamp: left.crashes ? LONG_AGO : null,
    },
  });
}
