import { readFileSync } from 'node:fs';
import type { Container, PodTemplate } from '@brupop/controller/upstream/templates';
import { describe, expect, it } from '@jest/globals';
import { carryOver, type UpstreamInstall } from './carry-over.ts';
import { Manifest } from './manifest.ts';

const STOCK = readFileSync('deploy/brupop.yaml', 'utf8');

function template(env: Record<string, string> = {}, pod: object = {}, container: Partial<Container> = {}): PodTemplate {
  const variables = Object.entries(env).map(([name, value]) => ({ name, value }));
  return {
    metadata: { labels: { team: 'platform', 'pod-template-hash': 'abc' } },
    spec: { containers: [{ name: 'brupop', env: variables, ...container }], ...pod },
  };
}

function carried(templates: UpstreamInstall['templates'], servicePorts = {}) {
  const manifest = new Manifest(STOCK, 'updates');
  const all = { agent: template(), apiserver: template(), controller: template(), ...templates };
  const warnings = carryOver(manifest, { templates: all, servicePorts });
  const env = (program: keyof typeof all) =>
    Object.fromEntries(manifest.workload(program).container.env!.map(({ name, value }) => [name, value]));
  return { manifest, warnings, env };
}

describe("carrying over upstream's settings", () => {
  it('keeps a window from being outranked, and moves the load-balancer wait to the controller', () => {
    const window = { UPDATE_WINDOW_START: '22:0:0', UPDATE_WINDOW_STOP: '4:0:0' };
    const { env, warnings } = carried({
      controller: template(window),
      agent: template({ EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC: '180', HTTPS_PROXY: 'proxy:3128' }),
    });
    expect(env('controller')).toMatchObject({ ...window, EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC: '180' });
    expect(env('controller')).not.toHaveProperty('SCHEDULER_CRON_EXPRESSION');
    expect(env('agent')).toMatchObject({ HTTPS_PROXY: 'proxy:3128', HOST_API_SOCKET: '/run/api.sock' });
    expect(warnings).toEqual([]);
  });

  it('moves every mention of a port', () => {
    const { manifest, env } = carried(
      { apiserver: template({ APISERVER_INTERNAL_PORT: '9001' }) },
      { apiserver: 9002 },
    );
    expect(JSON.stringify(manifest.objects)).not.toMatch(/\b8?443\b/);
    expect(manifest.servicePort('apiserver')).toMatchObject({ port: 9002, targetPort: 9001 });
    expect(manifest.webhookService()).toMatchObject({ port: 9002, namespace: 'updates' });
    expect(env('agent').APISERVER_SERVICE_PORT).toBe('9002');
  });

  it('keeps placement and labels', () => {
    const placement = { nodeSelector: { pool: 'system' }, tolerations: [{ key: 'system' }] };
    const { manifest } = carried({ controller: template({}, placement) });
    const { pod, template: ours } = manifest.workload('controller');
    expect(pod).toMatchObject(placement);
    expect(ours.metadata?.labels).toHaveProperty('team', 'platform');
    expect(ours.metadata?.labels).not.toHaveProperty('pod-template-hash');
    expect(manifest.workload('agent').pod.tolerations).toEqual([{ operator: 'Exists' }]);
  });

  it('warns of each edit that it leaves behind', () => {
    const pod = { initContainers: [{ name: 'setup' }], volumes: [{ name: 'extra' }] };
    const { warnings } = carried({
      agent: template({}, pod, { resources: { limits: { cpu: '20m' } } }),
      apiserver: undefined,
    });
    expect(warnings.join('\n')).toMatch(
      /"20m".*\n.*container setup\n.*volume extra\n.*no trace of upstream's apiserver/,
    );
  });
});
