import { sign } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { LIMITS } from '@brupop/apiserver/limits';
import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import type { KubeObject } from '@brupop/kube/wire';
import type { HostFacts } from '@brupop/models/host';
import { AGENT_SERVICE_ACCOUNT, FieldManager, shadowName, TOKEN_AUDIENCE } from '@brupop/models/names';
import { AgentRoute, MAX_AGENT_BODY_BYTES, type Orders } from '@brupop/models/protocol';
import type { Shadow } from '@brupop/models/shadow';
import { readLines } from '@brupop/runtime/lines';
import { beforeAll, describe, expect, test } from '@jest/globals';
import pLimit from 'p-limit';
import { type Call, callApiserver, openApiserver } from '../support/apiserver-caller.ts';
import { barePod, useCluster } from '../support/cluster.ts';

// The tests play the controller and the agents against the shipped apiserver, so there is no promise to referee.
const cluster = useCluster({ nodes: 1, referee: false });

beforeAll(async () => {
  await cluster.kubectl('scale', 'deployment/brupop-controller-deployment', '--replicas=0', '-n', cluster.namespace);
  await cluster.waitFor('the controller to stop', () => cluster.operatorPods('controller').length === 0);
});

const HOST: HostFacts = {
  protocol: 1,
  boot_id: 'boot',
  variant: 'aws-k8s-1.30',
  arch: 'x86_64',
  offered: ['1.21.0', '1.20.0'],
  settings: { version_lock: 'latest', ignore_waves: false },
};
const report = (sequence: number, facts: object = {}) => ({
  sequence,
  current_version: '1.20.0',
  target_version: '1.21.0',
  host: { ...HOST, ...facts },
});
const claim = (stage: string, attempt = 'a1') => ({ attempt, boot_id: 'boot', stage });

const shadowPath = (node: string, subresource?: string) =>
  objectPath(Resources.shadows, shadowName(node), cluster.namespace, subresource);
const shadowOf = (node: string) => cluster.client.get<Shadow>(shadowPath(node));
const put = (path: string, token: string, body: Call['body']) => callApiserver(cluster, path, { token, body });

async function tokenOf(account: string, spec: object) {
  const path = objectPath(Resources.serviceAccounts, account, cluster.namespace, 'token');
  const body = { spec: { audiences: [TOKEN_AUDIENCE], ...spec } };
  return (await cluster.client.create<{ status: { token: string } }>(path, body)).status.token;
}

/** The token that a kubelet would give a pod of `account` on `node`. */
async function podToken(node: string, { account = AGENT_SERVICE_ACCOUNT, audiences = [TOKEN_AUDIENCE] } = {}) {
  const pod = `${node}-${account}`;
  const { namespace } = cluster;
  await cluster.apply(barePod(pod, { namespace, spec: { nodeName: node, serviceAccountName: account } }));
  return tokenOf(account, { audiences, boundObjectRef: { kind: 'Pod', name: pod } });
}

/** Kubernetes issues no token for less than ten minutes, so this signs one with the sandbox's own key. */
function withClaims(token: string, claims: object, { signed = true } = {}) {
  const [header, payload, original] = token.split('.') as [string, string, string];
  const changed = { ...(JSON.parse(Buffer.from(payload, 'base64url').toString()) as object), ...claims };
  const content = `${header}.${Buffer.from(JSON.stringify(changed)).toString('base64url')}`;
  const key = readFileSync(join(cluster.sandbox.files.internal, 'service-accounts.key'));
  const signature = sign('sha256', Buffer.from(content), { key, dsaEncoding: 'ieee-p1363' }).toString('base64url');
  return `${content}.${signed ? signature : original}`;
}

/** A Node without a kubelet or an agent, with its shadow. */
async function quietNode(name: string) {
  const metadata = { name, annotations: { 'sandbox.brupop/host': 'none' } };
  const { uid } = (await cluster.client.create<KubeObject>(collectionPath(Resources.nodes), { metadata })).metadata;
  const { apiVersion, kind } = Resources.shadows;
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name, uid }];
  const shadow = { apiVersion, kind, metadata: { name: shadowName(name), ownerReferences }, spec: { state: 'Idle' } };
  await cluster.client.apply(shadowPath(name), shadow);
  const permit = (attempt: string | null) =>
    cluster.client.patch(shadowPath(name), {
      spec: { permit: attempt && { attempt, node_uid: uid, boot_id: 'boot', resend_after_ms: 1000 } },
    });
  return { name, uid, permit, token: await podToken(name) };
}

async function ordersOf(token: string) {
  const response = await openApiserver(cluster, AgentRoute.orders, { token });
  expect(response.statusCode).toBe(200);
  const lines = readLines(response);
  return {
    close: () => lines.return(undefined),
    async until(wanted: (orders: Orders) => unknown): Promise<Orders> {
      const orders = JSON.parse(((await lines.next()).value as string) || '{}') as Orders;
      return wanted(orders) ? orders : this.until(wanted);
    },
  };
}

describe('a refused request changes nothing', () => {
  let own: Awaited<ReturnType<typeof quietNode>>, other: typeof own;
  const versions = async () =>
    (await Promise.all(['own', 'other'].map(shadowOf))).map((each) => each.metadata.resourceVersion);

  beforeAll(async () => {
    [own, other] = [await quietNode('own'), await quietNode('other')];
    await other.permit('a1');
  });

  test.each<[string, () => string | Promise<string>, number, RegExp]>([
    ['no token', () => '', 401, /bearer token is required/],
    ["the administrator's token", () => cluster.sandbox.controlPlane.access('admin').token, 401, /not a projected/],
    ['a wrong audience', () => podToken('own', { audiences: ['elsewhere'] }), 401, /audience/],
    [
      'another service account',
      () => podToken('own', { account: 'brupop-apiserver-service-account' }),
      403,
      /service account/,
    ],
    ['an expired token', () => withClaims(own.token, { exp: Math.floor(Date.now() / 1000) - 1 }), 401, /expired/],
    ['a token that is bound to no pod', () => tokenOf(AGENT_SERVICE_ACCOUNT, {}), 403, /names no node/],
    ['a token of a Node that did not exist', () => podToken('nowhere'), 403, /no Node UID/],
    [
      'a token whose claims were edited',
      () => withClaims(own.token, { jti: 'x' }, { signed: false }),
      401,
      /does not accept/,
    ],
  ])('%s', async (_, makeToken, code, message) => {
    const [token, before] = [await makeToken(), await versions()];
    for (const [path, body] of [
      [AgentRoute.report, report(1)],
      [AgentRoute.claim, claim('Claimed')],
      [AgentRoute.orders],
    ] as const) {
      expect(await put(path, token, body)).toEqual({ code, text: expect.stringMatching(message) });
    }
    expect(await versions()).toEqual(before);
  });

  test.each<[string, Call, number, RegExp]>([
    ['an oversized body', { body: report(1, { pad: 'x'.repeat(MAX_AGENT_BODY_BYTES) }) }, 413, /over 32768 bytes/],
    ['a body that is not JSON', { body: '{"sequence":' }, 400, /not valid JSON/],
    ['another media type', { body: report(1), headers: { 'content-type': 'application/xml' } }, 415, /Media Type/],
    ['a bad version', { body: { ...report(1), current_version: 'new' } }, 400, /current_version: must be a version/],
    ["the controller's field", { body: { ...report(1), current_state: 'Idle' } }, 400, /current_state/],
    ["another node's name", { body: { ...report(1), node: 'other' } }, 400, /node/],
  ])('%s', async (_, call, code, message) => {
    const before = await versions();
    const answer = await callApiserver(cluster, AgentRoute.report, { token: own.token, ...call });
    expect(answer).toEqual({ code, text: expect.stringMatching(message) });
    expect(await versions()).toEqual(before);
  });

  test("one node's token neither claims, writes nor reads another's shadow", async () => {
    const before = await shadowOf('other');
    expect((await put(AgentRoute.claim, own.token, claim('Claimed'))).code).toBe(409);
    const answer = await put(`${AgentRoute.report}?node=other`, own.token, report(1));
    expect(JSON.parse(answer.text)).toEqual({
      shadow_uid: (await shadowOf('own')).metadata.uid,
      stored: expect.anything(),
    });
    expect(await shadowOf('other')).toEqual(before);
  });

  test('a replaced machine cannot speak for its successor of the same name', async () => {
    const old = await quietNode('replaced');
    await cluster.client.delete(shadowPath('replaced'));
    await cluster.client.delete(objectPath(Resources.nodes, 'replaced'));
    const successor = await quietNode('replaced');
    await successor.permit('a1');
    expect(await put(AgentRoute.claim, old.token, claim('Claimed'))).toEqual({
      code: 404,
      text: expect.stringMatching(/another Node/),
    });
    const stream = await ordersOf(old.token);
    expect(await stream.until(() => true)).toEqual({});
    await stream.close();
    expect((await shadowOf('replaced')).status).toBeUndefined();
  });
});

test("an agent's token has no rights in Kubernetes, and the apiserver's are few", async () => {
  const may = async (account: string, verb: string, resource: string, subresource?: string) => {
    const group = resource.startsWith('bottlerocket') ? 'brupop.bottlerocket.aws' : '';
    const resourceAttributes = { namespace: cluster.namespace, verb, group, resource, subresource };
    const spec = {
      user: `system:serviceaccount:${cluster.namespace}:brupop-${account}-service-account`,
      resourceAttributes,
    };
    const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
    return (await cluster.client.create<{ status: { allowed: boolean } }>(path, { spec })).status.allowed;
  };
  expect(await may('apiserver', 'patch', 'bottlerocketshadows', 'status')).toBe(true);
  const forbidden = [
    may('agent', 'get', 'bottlerocketshadows'),
    may('agent', 'patch', 'bottlerocketshadows', 'status'),
    may('agent', 'get', 'nodes'),
    may('apiserver', 'patch', 'bottlerocketshadows'),
    may('apiserver', 'patch', 'nodes'),
    may('apiserver', 'create', 'pods', 'eviction'),
    may('apiserver', 'get', 'secrets'),
    may('controller', 'list', 'secrets'),
  ];
  expect(await Promise.all(forbidden)).toEqual(forbidden.map(() => false));
});

test("a report writes the agent's fields and no others, and only when it has news", async () => {
  const { name, token } = await quietNode('reporter');
  await cluster.client.patch(shadowPath(name, 'status'), { status: { reason: 'Staging' } });
  expect(
    (await put(AgentRoute.report, token, report(1, { busy: true, first_offered: { '1.21.0': '1999' } }))).code,
  ).toBe(200);
  expect((await put(AgentRoute.report, token, report(2))).code).toBe(200);
  const written = await shadowOf(name);
  expect(written.status).toEqual({
    reason: 'Staging',
    current_version: '1.20.0',
    target_version: '1.21.0',
    host: { ...HOST, sequence: 2, first_offered: { '1.21.0': expect.stringMatching(/^2\d{3}-/) } },
  });
  expect(written.metadata).toHaveProperty(
    'managedFields',
    expect.arrayContaining([expect.objectContaining({ manager: FieldManager.apiserver })]),
  );

  expect((await put(AgentRoute.report, token, report(3))).code).toBe(200);
  expect((await put(AgentRoute.report, token, report(1, { busy: true }))).code).toBe(409);
  expect(await shadowOf(name)).toEqual(written);
});

test('of a claim and the withdrawal of its permit, never both succeed', async () => {
  const { name, token, permit } = await quietNode('racer');
  for (let round = 0; round < 15; round++) {
    const { metadata } = (await permit(`a${round}`)) as Shadow;
    const withdraw = async () => {
      await new Promise((resolve) => setTimeout(resolve, round * 2));
      await cluster.client.patch(shadowPath(name), {
        metadata: { resourceVersion: metadata.resourceVersion },
        spec: { permit: null },
      });
    };
    const [answer, withdrawn] = await Promise.all([
      put(AgentRoute.claim, token, claim('Claimed', `a${round}`)),
      withdraw().then(
        () => true,
        () => false,
      ),
    ]);
    expect(answer.code).toBe(withdrawn ? 409 : 200);
  }
});

test('a stream brings each new order, and ends with its token', async () => {
  const { token, permit } = await quietNode('listener');
  const stream = await ordersOf(token);
  await permit('a1');
  await stream.until((orders) => orders.permit?.attempt === 'a1');
  await put(AgentRoute.claim, token, claim('Claimed'));
  await stream.until((orders) => orders.claim?.stage === 'Claimed');
  await stream.close();

  const ended = await cluster.waitFor('a stream to open within its token', async () => {
    const exp = Math.ceil(Date.now() / 1000) + 1;
    const response = await openApiserver(cluster, AgentRoute.orders, { token: withClaims(token, { exp }) });
    await text(response);
    return response.statusCode === 200 && { earlyByMs: exp * 1000 - Date.now() };
  });
  expect(ended.earlyByMs).toBeLessThan(100);
});

test('a node that floods is slowed down, alone, and it floods no log', async () => {
  const [noisy, calm] = [await quietNode('noisy'), await quietNode('calm')];
  let [sent, limited] = [0, 0];
  await pLimit(8).map(Array(5000).keys(), async () => {
    if (limited >= 10) return;
    sent++;
    if ((await put(AgentRoute.report, noisy.token, {})).code === 429) limited++;
  });
  expect(limited).toBeGreaterThanOrEqual(10);
  expect(sent).toBeGreaterThan(LIMITS.requestsPerNode.burst);
  expect((await put(AgentRoute.report, calm.token, report(1))).code).toBe(200);
  expect(cluster.logs('apiserver').match(/too many requests/g)).toHaveLength(1);
});

test('no token or key is in any log, and SIGTERM ends streams cleanly', async () => {
  const { token } = await quietNode('last');
  const stream = await openApiserver(cluster, AgentRoute.orders, { token });
  expect((await callApiserver(cluster, '/metrics')).text).toMatch(/^brupop_apiserver_streams [1-9]/m);
  cluster.kill('apiserver', 'SIGTERM');
  await text(stream);
  const exit = await cluster.waitFor(
    'the exit',
    () => cluster.operatorPods('apiserver')[0]?.status?.containerStatuses?.[0]?.lastState?.terminated,
  );
  expect(exit.exitCode).toBe(0);
  expect(cluster.logs()).not.toMatch(/eyJ|PRIVATE KEY|\[redacted\]/);
});
