import { LIMITS } from '@brupop/apiserver/limits';
import { createAuthority } from '@brupop/controller/certificates/issue';
import { objectPath, Resources } from '@brupop/kube/paths';
import { type AnyShadow, SHADOW_V1, SHADOW_V2, V2_FIELDS_ANNOTATION } from '@brupop/models/conversion';
import { GROUP, SHADOW_CRD } from '@brupop/models/names';
import type { Shadow } from '@brupop/models/shadow';
import { beforeAll, expect, test } from '@jest/globals';
import { callApiserver } from '../support/apiserver-caller.ts';
import { useCluster } from '../support/cluster.ts';

// The tests write shadows themselves, in a namespace that the operator does not watch.
const cluster = useCluster({ nodes: 1, referee: false });
const V1 = `bottlerocketshadows.v1.${GROUP}`;

const pathOf = (name: string, subresource?: string) => objectPath(Resources.shadows, name, 'default', subresource);
const stored = (name: string) => cluster.client.get<Shadow>(pathOf(name));
const viaV1 = async (name: string) =>
  JSON.parse(await cluster.kubectl('get', V1, name, '-n', 'default', '-o', 'json')) as AnyShadow;
const patchV1 = (name: string, patch: object, ...flags: string[]) =>
  cluster.kubectl('patch', V1, name, '-n', 'default', '--type=merge', '-p', JSON.stringify(patch), ...flags);
const v1Works = () =>
  cluster.waitFor('v1 to work', () =>
    cluster.client.get(`/apis/${SHADOW_V1}/namespaces/${cluster.namespace}/bottlerocketshadows/brs-node-1`),
  );

const SPEC = {
  state: 'RebootedIntoUpdate',
  version: '1.21.0',
  permit: { attempt: 'a', node_uid: 'n', boot_id: 'b', resend_after_ms: 1 },
};
const STATUS = {
  current_state: 'ErrorReset',
  current_version: '1.20.0',
  crash_count: 3,
  message: 'Quotes " and ünïcode stay.',
  claim: { attempt: 'a', boot_id: 'b', stage: 'Claimed', time: '2027-01-02T03:04:05.123456789+00:00' },
};
const MARKED = { labels: { team: 'a' }, annotations: { note: 'b' } };

async function createV2(name: string) {
  await cluster.apply({ apiVersion: SHADOW_V2, kind: 'BottlerocketShadow', metadata: { name, ...MARKED }, spec: SPEC });
  await cluster.client.patch(pathOf(name, 'status'), { status: STATUS });
}

beforeAll(v1Works);

test("kubectl lists v1 with upstream's columns, and conversion logs nothing", async () => {
  await cluster.waitForReason('node-1', 'UpToDate');
  const before = cluster.logs('apiserver');
  const table = await cluster.kubectl('get', V1, '-n', cluster.namespace);
  expect(table).toMatch(/^NAME +STATE +VERSION +TARGET STATE +TARGET VERSION\s+brs-node-1 +Idle +1\.20\.0 +Idle/);
  expect(cluster.logs('apiserver')).toBe(before);
});

test('edits through v1, of the spec and of the status, keep all that v1 cannot see', async () => {
  await createV2('edited');
  expect((await viaV1('edited')).status).toEqual({ current_state: 'MonitoringUpdate', current_version: '1.20.0' });

  await patchV1('edited', { spec: { version: '1.22.0' } });
  await patchV1('edited', { status: { current_version: '1.21.0' } }, '--subresource=status');
  const { metadata, spec, status } = await stored('edited');
  expect({ labels: metadata.labels, annotations: metadata.annotations }).toEqual(MARKED);
  expect(spec).toEqual({ ...SPEC, version: '1.22.0' });
  expect(status).toEqual({ ...STATUS, current_version: '1.21.0' });

  await patchV1('edited', { status: { current_state: 'PerformedUpdate' } }, '--subresource=status');
  expect((await stored('edited')).status).toMatchObject({ current_state: 'StagedAndPerformedUpdate', crash_count: 3 });
  expect((await viaV1('edited')).status).toMatchObject({ current_state: 'PerformedUpdate' });
});

test.each(['--server-side=false', '--server-side=true'])('kubectl apply %s of v1 creates and updates', async (mode) => {
  const name = `applied-${mode.split('=')[1]!}`;
  const apply = (state: string) => {
    const input = JSON.stringify({
      apiVersion: SHADOW_V1,
      kind: 'BottlerocketShadow',
      metadata: { name, namespace: 'default' },
      spec: { state },
    });
    return cluster.sandbox.kubectl(['apply', mode, '-f', '-'], { input });
  };
  await apply('PerformedUpdate');
  expect((await viaV1(name)).spec).toEqual({ state: 'PerformedUpdate' });
  await cluster.client.patch(pathOf(name), { spec: { permit: SPEC.permit } });
  await apply('Idle');
  expect((await stored(name)).spec).toEqual({ state: 'Idle', permit: SPEC.permit });
});

test('a write that damages the carried fields is refused, and says why', async () => {
  await createV2('damaged');
  const before = await stored('damaged');
  const patch = { metadata: { annotations: { [V2_FIELDS_ANNOTATION]: '{"spec":' } } };
  await expect(patchV1('damaged', patch)).rejects.toThrow('must be left as it was read');
  expect(await stored('damaged')).toEqual(before);
});

test('one request converts 5,000 real shadows; one past the limits is refused', async () => {
  const convert = (body: object | string, headers?: Record<string, string>) =>
    callApiserver(cluster, '/crdconvert', { method: 'POST', body, headers });
  await cluster.rollOut('1.21.0');
  const objects = Array(5000).fill(cluster.shadow('node-1'));
  const { code, text } = await convert({
    apiVersion: 'apiextensions.k8s.io/v1',
    request: { uid: 'u', desiredAPIVersion: SHADOW_V1, objects },
  });
  expect([code, code === 200 || text]).toEqual([200, true]);
  const { convertedObjects } = (JSON.parse(text) as { response: { convertedObjects: AnyShadow[] } }).response;
  expect(convertedObjects.filter(({ apiVersion }) => apiVersion === SHADOW_V1)).toHaveLength(5000);

  expect((await convert('{}', { 'content-length': `${LIMITS.conversionBytes + 1}` })).code).toBe(413);
});

test('brupop#486: shadows can be listed and deleted while the CA is wrong or the operator is down, and v1 recovers', async () => {
  const scale = (deployment: string, replicas: number) =>
    cluster.client.patch(objectPath(Resources.deployments, deployment, cluster.namespace), { spec: { replicas } });
  const v1FailsWith = (cause: RegExp) =>
    cluster.waitFor(`v1 to fail with ${cause.source}`, () =>
      cluster.client.get(pathOf('second').replace('/v2/', '/v1/')).then(
        () => false,
        (error: unknown) => cause.test(String(error)),
      ),
    );
  const listAndDelete = async (name: string) => {
    expect(await cluster.kubectl('get', 'brs', '--all-namespaces')).toContain(name);
    await cluster.kubectl('delete', 'brs', name, '-n', 'default');
    expect(await cluster.client.getOrUndefined(pathOf(name))).toBeUndefined();
  };
  await Promise.all(['first', 'second'].map(createV2));
  await patchV1('first', { spec: { version: '1.22.0' } });

  await scale('brupop-controller-deployment', 0);
  await cluster.waitFor('the controller to stop', () => cluster.operatorPods('controller').length === 0);
  const caBundle = Buffer.from((await createAuthority(3_600_000, Date.now())).pem).toString('base64');
  await cluster.client.patch(objectPath(Resources.crds, SHADOW_CRD), {
    spec: { conversion: { webhook: { clientConfig: { caBundle } } } },
  });
  await v1FailsWith(/unknown authority/);
  await listAndDelete('first');

  await scale('brupop-apiserver', 0);
  await v1FailsWith(/refused|reset|EOF/);
  await listAndDelete('second');

  await Promise.all([scale('brupop-controller-deployment', 1), scale('brupop-apiserver', 1)]);
  await v1Works();
});
