import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { kubernetesTools, tool } from '@brupop/sandbox/tools/tools';
import { describe, expect, it } from '@jest/globals';
import { named, parseManifest, render, renderText, SHADOW_CHART, workload } from '../support/helm.ts';

const PROGRAMS = ['agent', 'apiserver', 'controller'];

/** Every value of upstream's chart, none at its default. `q` is put around the scalars that people quote or not. */
const upstreamValues = (q: string) => `
namespace: ${q}updates${q}
image: ${q}registry.example/brupop:7${q}
image_pull_secrets: |-
  - name: ${q}pull${q}
  - name: other
nameOverride: short
fullnameOverride: long
max_concurrent_updates: ${q}4${q}
scheduler_cron_expression: ${q}0 0 3 * * Sun *${q}
update_window_start: ${q}9:00:00${q}
update_window_stop: ${q}21:30:00${q}
exclude_from_lb_wait_time_in_sec: ${q}1000000${q}
apiserver_internal_port: ${q}9443${q}
apiserver_service_port: ${q}444${q}
logging:
  formatter: ${q}compact${q}
  ansi_enabled: ${q}true${q}
  agent: { tracing_filter: debug }
  apiserver: { tracing_filter: warn }
  controller:
    tracing_filter: ${q}info,controller=trace${q}
podLabels: { tier: ${q}1${q}, billed: ${q}true${q} }
prometheus: { controller: { serviceMonitor: { enabled: ${q}false${q} } } }
resources:
  agent: { resources: { limits: { memory: 50Mi }, requests: { cpu: 5m, memory: 8Mi } } }
  apiserver: { resources: { limits: { memory: 1Gi } } }
  controller: { resources: { limits: { cpu: 500m, memory: null } } }
placement:
  agent: { priorityClassName: urgent, tolerations: [{ key: gpu, operator: Exists }] }
  controller: &placement
    priorityClassName: system
    tolerations: [{ key: system, operator: Exists }]
    nodeSelector: { generation: ${q}5${q} }
    podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: rack }] }
    podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: host }] }
  apiserver:
    <<: *placement
    topologySpreadConstraints: [{ maxSkew: 1, topologyKey: "{{ .Release.Name }}/zone" }]
`;

describe("upstream's values", () => {
  it('all take effect', async () => {
    const objects = await render(upstreamValues('"'));
    const agent = workload(objects, 'agent');
    const apiserver = workload(objects, 'apiserver');
    const controller = workload(objects, 'controller');

    expect(new Set(objects.map(({ metadata }) => metadata.namespace))).toEqual(new Set(['updates', undefined]));
    for (const { pod, container, metadata, env } of [agent, apiserver, controller]) {
      expect(container.image).toBe('registry.example/brupop:7');
      expect(pod.imagePullSecrets).toEqual([{ name: 'pull' }, { name: 'other' }]);
      expect(metadata.labels).toMatchObject({ tier: '1', billed: 'true' });
      expect(env).toMatchObject({ LOGGING_FORMATTER: 'compact', LOGGING_ANSI_ENABLED: 'true' });
    }
    expect(controller.env).toMatchObject({
      MAX_CONCURRENT_UPDATE: '4',
      SCHEDULER_CRON_EXPRESSION: '0 0 3 * * Sun *',
      UPDATE_WINDOW_START: '9:00:00',
      UPDATE_WINDOW_STOP: '21:30:00',
      EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC: '1000000',
      TRACING_FILTER_DIRECTIVE: 'info,controller=trace',
    });
    expect(agent.env).toMatchObject({ APISERVER_SERVICE_PORT: '444', TRACING_FILTER_DIRECTIVE: 'debug' });
    expect(apiserver.env).toMatchObject({ APISERVER_INTERNAL_PORT: '9443', TRACING_FILTER_DIRECTIVE: 'warn' });
    expect(apiserver.container.readinessProbe?.httpGet?.port).toBe(9443);
    expect(named(objects, 'Service', 'brupop-apiserver').spec).toMatchObject({
      ports: [{ port: 444, targetPort: 9443 }],
    });

    expect(agent.pod).toMatchObject({ priorityClassName: 'urgent', tolerations: [{ key: 'gpu' }] });
    for (const { pod } of [apiserver, controller]) {
      expect(pod).toMatchObject({
        priorityClassName: 'system',
        tolerations: [{ key: 'system' }],
        nodeSelector: { generation: '5' },
        affinity: {
          podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: 'rack' }] },
          podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: 'host' }] },
        },
      });
    }
    expect(apiserver.pod.topologySpreadConstraints).toEqual([{ maxSkew: 1, topologyKey: 'brupop/zone' }]);

    expect(agent.container.resources).toEqual({ limits: { memory: '50Mi' }, requests: { cpu: '5m', memory: '8Mi' } });
    expect(apiserver.container.command).toContain('--max-old-space-size=512');
    expect(controller.container.resources?.limits).toEqual({ cpu: '500m' });
    expect(controller.container.command?.join(' ')).not.toContain('--max-old-space-size');
  });

  it('render the same bytes quoted or not, and as Windows saves them', async () => {
    const clean = await renderText(upstreamValues('"'));
    expect(await renderText(upstreamValues(''))).toBe(clean);
    expect(await renderText(`\uFEFF${upstreamValues("'").replaceAll('\n', '\r\n')}`)).toBe(clean);
  });

  it.each(['444', '"444"'])('move the webhook to port %s of another namespace', async (port) => {
    const [shadows] = await render(`{namespace: updates, apiserver_service_port: ${port}}`, SHADOW_CHART);
    expect(shadows).toHaveProperty('spec.conversion.webhook.clientConfig', {
      service: { name: 'brupop-apiserver', namespace: 'updates', path: '/crdconvert', port: 444 },
    });
  });

  it('let an update window take the place of the stock cron expression', async () => {
    const { env } = workload(await render({ update_window_start: '22:0:0' }), 'controller');
    expect(env).toMatchObject({ UPDATE_WINDOW_START: '22:0:0', UPDATE_WINDOW_STOP: '0:0:0' });
    expect(env).not.toHaveProperty('SCHEDULER_CRON_EXPRESSION');
  });
});

describe('values that cannot work', () => {
  it.each([
    ['max_concurent_updates: 2', /'max_concurent_updates' not allowed/],
    ['placement: {agent: {toleration: []}}', /placement\/agent.*'toleration' not allowed/],
    ['resources: {agent: {limits: {memory: 1Gi}}}', /resources\/agent.*'limits' not allowed/],
    ['timeouts: {drian: 1m}', /'drian' not allowed/],
    ['max_concurrent_updates: 0', /max_concurrent_updates/],
    ['apiserver_service_port: "70000"', /apiserver_service_port/],
    ['image_pull_secrets: "name: pull"', /image_pull_secrets must be a list/],
    ['resources: {agent: {resources: {limits: {cpu: 10m}}}}', /limits.cpu is 10m.*Remove that limit/],
    ['resources: {agent: {resources: {limits: {cpu: 0.01}}}}', /limits.cpu is 0.01.*Remove that limit/],
    ['resources: {controller: {resources: {limits: {memory: 50M}}}}', /limits.memory is 50M.*96Mi/],
    ['resources: {controller: {resources: {limits: {memory: 1 GB}}}}', /"1 GB" is not a quantity/],
    ['logging:', /logging\.\S+ has no value/],
    ['image: registry.example/bottlerocket/bottlerocket-update-operator:v1.4.0', /holds upstream's programs/],
  ])('stop the install: %s', async (values, message) => {
    await expect(renderText(values)).rejects.toThrow(message);
  });
});

describe('our own values', () => {
  it("add labels, annotations and variables to one component, but never change a pod's selector", async () => {
    const objects = await render({
      podLabels: { 'brupop.bottlerocket.aws/component': 'other' },
      extra: {
        agent: {
          labels: { team: 'platform' },
          annotations: { note: '{{ not a template }}: "x"\n---' },
          podAnnotations: { port: 9 },
          env: [{ name: 'UPDATE_CHECK_INTERVAL', value: 30 }],
        },
      },
    });
    const { object, metadata, container } = workload(objects, 'agent');
    expect(object.metadata.annotations).toEqual({ note: '{{ not a template }}: "x"\n---' });
    expect(metadata.labels).toMatchObject({ team: 'platform', 'brupop.bottlerocket.aws/component': 'agent' });
    expect(metadata.annotations).toEqual({ port: '9' });
    expect(container.env?.filter(({ name }) => name === 'UPDATE_CHECK_INTERVAL')).toEqual([
      { name: 'UPDATE_CHECK_INTERVAL', value: '30' },
    ]);
    expect(workload(objects, 'controller').object.metadata.labels).not.toHaveProperty('team');
  });

  it('hand the certificates to cert-manager, and take the rights to them from the controller', async () => {
    const values = { certificates: { source: 'cert-manager' } };
    const objects = await render(values);
    const [shadows] = await render(values, SHADOW_CHART);
    const [namespace, certificate] = shadows!.metadata.annotations!['cert-manager.io/inject-ca-from']!.split('/');
    expect(named(objects, 'Certificate', certificate!)).toMatchObject({
      metadata: { namespace },
      spec: {
        secretName: workload(objects, 'apiserver').pod.volumes![0]!.secret!.secretName,
        dnsNames: ['brupop-apiserver.brupop-bottlerocket-aws.svc'],
      },
    });
    const verbs = objects
      .flatMap(({ rules = [] }) => rules)
      .filter(({ resources }) => resources?.some((name) => ['secrets', 'customresourcedefinitions'].includes(name)))
      .flatMap((rule) => rule.verbs);
    expect(new Set(verbs)).toEqual(new Set(['get', 'list', 'watch']));
  });

  it('grant Jobs only in the namespaces of hooks', async () => {
    const objects = await render({ hooks: { namespaces: ['storage', 'db', 'storage'] } });
    const roles = objects.filter(({ rules }) => rules?.some(({ resources }) => resources?.includes('jobs')));
    expect(roles.map(({ metadata }) => metadata.namespace).sort()).toEqual(['db', 'storage']);
    expect(workload(objects, 'controller').env.HOOK_NAMESPACES).toBe('storage,db');
  });

  it('give a single replica no budget that would block a drain', async () => {
    const objects = await render({ replicas: { controller: '1' } });
    const budgets = objects.filter(({ kind }) => kind === 'PodDisruptionBudget');
    expect(budgets.map(({ metadata }) => metadata.name)).toEqual(['brupop-apiserver']);
  });
});

describe('the install manifest', () => {
  const text = readFileSync('deploy/brupop.yaml', 'utf8');
  const objects = parseManifest(text);

  it('has nothing that a GitOps tool would see as drift', () => {
    const clusterScoped = objects.filter(({ kind }) => /^(Cluster|CustomResource|PriorityClass|Namespace)/.test(kind));
    expect(clusterScoped.filter(({ metadata }) => 'namespace' in metadata)).toEqual([]);
    expect(objects.filter((object) => 'status' in object)).toEqual([]);
    expect(text).not.toMatch(/caBundle|cert-manager/);
  });

  it('keeps the CRDs through a Helm uninstall', () => {
    const definitions = objects.filter(({ kind }) => kind === 'CustomResourceDefinition');
    expect(definitions.map(({ metadata }) => metadata.annotations?.['helm.sh/resource-policy'])).toEqual([
      'keep',
      'keep',
    ]);
  });

  it("makes Services before the agents, which learn the apiserver's address as they start", () => {
    const kinds = objects.map(({ kind }) => kind);
    expect(kinds.lastIndexOf('Service')).toBeLessThan(kinds.indexOf('DaemonSet'));
  });

  it('runs the agent on every labelled node, with nothing of the host but its socket', () => {
    const { pod, container } = workload(objects, 'agent');
    expect(pod.tolerations).toEqual([{ operator: 'Exists' }]);
    expect(pod.automountServiceAccountToken).toBe(false);
    expect(Object.keys(pod).filter((field) => field.startsWith('host'))).toEqual([]);
    expect(pod.volumes?.flatMap(({ hostPath }) => hostPath ?? [])).toEqual([{ path: '/run/api.sock', type: 'Socket' }]);
    expect(container.securityContext).toMatchObject({ readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } });
  });

  it.each(PROGRAMS)('brupop#726: runs the %s without a JIT, io_uring or a CPU limit', (program) => {
    const { env, container } = workload(objects, program);
    expect(container.command).toContain('--jitless');
    expect(env.UV_USE_IO_URING).toBe('0');
    expect(container.resources?.limits).not.toHaveProperty('cpu');
  });

  it('is what the kustomization builds', async () => {
    const { stdout } = spawnSync((await kubernetesTools()).kubectl, ['kustomize', 'deploy'], { encoding: 'utf8' });
    expect(new Set(parseManifest(stdout))).toEqual(new Set(objects));
  });
});

it('the workflows pass actionlint', async () => {
  const workflows = ['.github/workflows/ci.yaml', '.github/workflows/release.yaml'];
  const { status, stdout } = spawnSync(await tool('actionlint'), workflows, { encoding: 'utf8' });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});
