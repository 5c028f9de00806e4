import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import type { Service } from '@brupop/sandbox/kubelet/objects';
import { listen } from '@brupop/sandbox/system/addresses';
import { barePod, isReady, type Pod, useCluster, workload } from '../support/cluster.ts';

/** Stands in for a program: it answers with what it can see of its pod. */
const PROGRAM = `
  const { env } = process;
  const read = (path) => { try { return require('node:fs').readFileSync(path, 'utf8'); } catch { return null; } };
  process.on('SIGTERM', () => { console.log('SIGTERM'); if (!env.STUBBORN) process.exit(0); });
  require('node:http')
    .createServer((_, response) => response.end(JSON.stringify({ env, file: read(env.FILE), boot: read(env.BOOT_ID_FILE) })))
    .listen(env.WEB_PORT, env.LISTEN_ADDRESS, () => console.log('listening'));
`;

const distDir = mkdtempSync(join(tmpdir(), 'brupop-programs-'));
for (const name of ['agent', 'controller']) writeFileSync(join(distDir, `${name}.cjs`), PROGRAM);
afterAll(() => rmSync(distDir, { recursive: true }));

const cluster = useCluster({ nodes: 3, zones: 2, operator: false, referee: false, distDir, nodeGraceMs: 200 });

const podOf = (app: string): Pod | undefined => cluster.pods({ app })[0];
const containerOf = (app: string) => podOf(app)?.status?.containerStatuses?.[0];
const ready = (app: string) => cluster.waitFor(`${app} to be ready`, () => cluster.pods({ app }).find(isReady));

function bootInto(node: string, version: string, fault: 'kubelet-dead' | 'pods-crash') {
  const host = cluster.host(node);
  cluster.release(version, { fault });
  const act = async (action: string) => {
    host.handle('POST', `/actions/${action}`);
    await cluster.waitFor(action, () => host.handle('GET', '/updates/status').status === 200);
  };
  return act('refresh-updates')
    .then(() => act('prepare-update'))
    .then(() => act('activate-update'))
    .then(() => host.powerCycle());
}

describe('nodes', () => {
  test('show their host, their zone and a loopback address', () => {
    expect(cluster.labelledNodes().sort()).toEqual(['node-1', 'node-2', 'node-3']);
    const zones = ['node-1', 'node-2', 'node-3'].map(
      (name) => cluster.node(name)?.metadata.labels?.['topology.kubernetes.io/zone'],
    );
    expect(zones).toEqual(['zone-1', 'zone-2', 'zone-1']);
    expect(cluster.node('node-1')?.status).toMatchObject({
      nodeInfo: { osImage: 'Bottlerocket OS 1.20.0 (aws-k8s-1.30)', bootID: cluster.host('node-1').bootId },
      addresses: [{ address: expect.stringMatching(/^127\./) }, { address: 'node-1' }],
    });
  });

  test('one that kubectl creates gets a host, and loses it when it is deleted', async () => {
    await cluster.apply('apiVersion: v1\nkind: Node\nmetadata: {name: mine}');
    await cluster.apply(barePod('guest', { nodes: ['mine'] }));
    await ready('guest');
    const host = cluster.host('mine');
    await cluster.kubectl('delete', 'node', 'mine');
    await cluster.waitFor('its pod to go', () => !podOf('guest'));
    expect(host.isUp).toBe(false);
  });

  test('one that is down turns NotReady, and its pods turn unready but do not end', async () => {
    await cluster.apply(barePod('stranded', { nodes: ['node-3'] }));
    await ready('stranded');
    cluster.fault('node-3', 'never-returns');
    cluster.host('node-3').powerCycle();
    await cluster.waitFor(
      'the node and the pod',
      () => !isReady(cluster.node('node-3')!) && !isReady(podOf('stranded')!),
    );
    await cluster.client.delete(objectPath(Resources.pods, 'stranded', 'default'));
    await cluster.waitFor('the taint', () =>
      cluster.node('node-3')?.spec?.taints?.some(({ effect }) => effect === 'NoExecute'),
    );
    await cluster.waitFor('the pod to be terminating', () => podOf('stranded')?.metadata.deletionTimestamp);

    cluster.fault('node-3', 'none');
    await cluster.waitFor('the pod to go', () => !podOf('stranded'));
    await cluster.waitFor('the taints to go', () => !cluster.node('node-3')?.spec?.taints);
    expect(cluster.node('node-3')?.status?.nodeInfo?.bootID).toBe(cluster.host('node-3').bootId);
  });

  test('a release can kill the kubelet, or crash every pod', async () => {
    const [deaf, crashing] = [await cluster.addNode(), await cluster.addNode()];
    await cluster.apply(barePod('victim', { nodes: [crashing] }));
    await ready('victim');
    await bootInto(deaf, '1.21.0', 'kubelet-dead');
    await bootInto(crashing, '1.22.0', 'pods-crash');
    await cluster.waitFor('NotReady', () => !isReady(cluster.node(deaf)!));
    expect(cluster.node(deaf)?.status?.nodeInfo?.osImage).toContain('1.20.0');
    await cluster.waitFor('a crash loop', () => {
      const { restartCount = 0, state } = containerOf('victim') ?? {};
      return restartCount > 3 && state?.waiting?.reason === 'CrashLoopBackOff';
    });
    await Promise.all([cluster.removeNode(deaf), cluster.removeNode(crashing)]);
  });
});

describe('pods that run nothing', () => {
  test('get a new container at each boot, also after the API server has restarted', async () => {
    await cluster.deploy('daemon', { kind: 'DaemonSet', nodes: ['node-1'], replicas: 1 });
    const before = containerOf('daemon');
    await cluster.sandbox.controlPlane.stopApiServer();
    cluster.host('node-1').powerCycle();
    await cluster.sandbox.controlPlane.startApiServer();
    await cluster.waitFor('a restart', () => containerOf('daemon')?.restartCount === 1 && isReady(podOf('daemon')!));
    expect(containerOf('daemon')?.containerID).not.toBe(before?.containerID);
    expect(containerOf('daemon')?.lastState?.terminated).toMatchObject({ exitCode: 255, reason: 'Unknown' });
  });

  test('start and stop as their annotations say, which may change', async () => {
    const annotate = (annotation: string) => cluster.kubectl('annotate', '--overwrite', 'pod', 'slow', annotation);
    await cluster.apply(
      barePod('slow', { start: 'never', stop: 'never', spec: { terminationGracePeriodSeconds: 600 } }),
    );
    await cluster.waitFor('it to run', () => containerOf('slow')?.started);
    expect(isReady(podOf('slow')!)).toBe(false);
    await annotate('sandbox.brupop/start=100ms');
    await ready('slow');
    await cluster.client.delete(objectPath(Resources.pods, 'slow', 'default'));
    await annotate('sandbox.brupop/stop=100ms');
    await cluster.waitFor('it to go', () => !podOf('slow'));
  });

  test('show what is wrong with an annotation', async () => {
    await cluster.apply(barePod('typo', { start: 'soon' }));
    const message = await cluster.waitFor('the message', () => containerOf('typo')?.state?.waiting?.message);
    expect(message).toBe('sandbox.brupop/start is "soon", but must be a time such as 5s, or never');
  });

  test.each([
    ['Complete', undefined],
    ['Failed', '3'],
  ])('make a Job %s', async (outcome, exitCode) => {
    const name = outcome.toLowerCase();
    const { metadata, spec } = barePod(name, { exitCode, spec: { restartPolicy: 'Never' } }) as Pod;
    const template = { metadata: { annotations: metadata.annotations }, spec };
    await cluster.apply({
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name },
      spec: { backoffLimit: 0, template },
    });
    expect(await cluster.kubectl('wait', `job/${name}`, `--for=condition=${outcome}`, '--timeout=120s')).toContain(
      'condition met',
    );
  });
});

describe("the operator's programs", () => {
  interface Seen {
    env: Record<string, string>;
    file: string | null;
    boot: string;
  }
  const look = async (address: string) =>
    (await (await fetch(`http://${address}`, { headers: { connection: 'close' } })).json()) as Seen;

  const programSpec = (program: string, env: { name: string; value?: string }[]) => ({
    terminationGracePeriodSeconds: 1,
    volumes: [{ name: 'settings', configMap: { name: 'settings' } }],
    containers: [
      {
        name: 'main',
        image: 'brupop',
        command: ['node', `/app/${program}.cjs`],
        env: [{ name: 'WEB_PORT', value: '8080' }, { name: 'FILE', value: '/etc/settings/colour' }, ...env],
        ports: [{ containerPort: 8080 }],
        readinessProbe: { httpGet: { port: 8080 } },
        volumeMounts: [{ name: 'settings', mountPath: '/etc/settings' }],
      },
    ],
  });
  const setColour = (colour: string) =>
    cluster.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' }, data: { colour } });

  test('wait for their volumes, see them change, avoid a taken port, and are reached through their Service', async () => {
    const service = await cluster.client.create<Service>(collectionPath(Resources.services, 'default'), {
      metadata: { name: 'my-web' },
      spec: { selector: { app: 'web' }, ports: [{ port: 18_081, targetPort: 8080 }] },
    });
    const address = `${service.spec?.clusterIP ?? ''}:18081`;
    const env = [{ name: 'NODE', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } }];
    await cluster.apply(workload('web', { nodes: ['node-2'], spec: programSpec('controller', env) }));
    await cluster.waitFor('it to wait', () => containerOf('web')?.state?.waiting?.reason === 'ContainerCreating');
    await expect(look(address)).rejects.toThrow();

    // As a program on the machine's own port 8080 would.
    const squatter = createServer().unref();
    await listen(squatter, podOf('web')!.status!.podIP!, 8080);
    await setColour('red');
    await ready('web');
    squatter.close();
    expect(await look(address)).toMatchObject({
      file: 'red',
      env: { NODE: 'node-2', MY_WEB_SERVICE_HOST: service.spec?.clusterIP },
    });
    await setColour('blue');
    await cluster.waitFor('the new file', async () => (await look(address)).file === 'blue');

    cluster.host('node-2').powerCycle();
    await cluster.waitFor('a restart', () => containerOf('web')?.restartCount === 1 && isReady(podOf('web')!));
    expect((await look(address)).boot.trim()).toBe(cluster.host('node-2').bootId);
  });

  test('get SIGTERM, and SIGKILL when their grace period is over', async () => {
    await setColour('green');
    const stubborn = barePod('stubborn', { spec: programSpec('controller', [{ name: 'STUBBORN', value: 'yes' }]) });
    await cluster.apply(stubborn);
    await ready('stubborn');
    const pid = cluster.sandbox.pidOf('stubborn')!;
    await cluster.delete(stubborn);
    expect(cluster.logs('stubborn')).toBe('listening\nSIGTERM\n');
    expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  });

  test("an agent is not started with any socket but its simulated host's", async () => {
    await setColour('green');
    const env = [{ name: 'HOST_API_SOCKET', value: join(distDir, 'other.sock') }];
    await cluster.apply(barePod('astray', { spec: programSpec('agent', env) }));
    const message = await cluster.waitFor('the refusal', () => containerOf('astray')?.state?.waiting?.message);
    expect(message).toContain('HOST_API_SOCKET must name a mount');
    expect(cluster.logs('astray')).toBe('');
  });
});
