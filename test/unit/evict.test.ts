import { once } from 'node:events';
import { Agent, createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { evictAll } from '@brupop/controller/leader/evict';
import type { Workbench } from '@brupop/controller/leader/workbench';
import { KubeClient } from '@brupop/kube/client';
import { afterEach, expect, jest, test } from '@jest/globals';
import { Scene } from './planner/scene.ts';

interface Reply {
  code: number;
  body: object;
  headers?: Record<string, string>;
}

const POD_PATH = '/api/v1/namespaces/default/pods/db';
const CREATED: Reply = { code: 201, body: { kind: 'Status', status: 'Success' } };

function refusal(code: number, message: string, details?: object): Reply {
  return { code, body: { kind: 'Status', status: 'Failure', code, message, details } };
}

function podWith(uid: string): Reply {
  return { code: 200, body: { metadata: { name: 'db', namespace: 'default', uid } } };
}

let close = () => {};
afterEach(() => close());

/** Sets up the eviction of pod `db` at a server that gives one reply to the eviction and another to a read of the pod. */
async function evicting(toEviction: Reply, toRead = podWith('uid-db'), leads = true) {
  const requests: { line: string; body: unknown }[] = [];
  const server = createServer((request, response) => {
    const posted = request.method === 'POST';
    const { code, body, headers } = posted ? toEviction : toRead;
    void (posted ? json(request) : Promise.resolve(undefined)).then((sent) => {
      requests.push({ line: `${request.method} ${request.url?.split('?')[0]}`, body: sent });
      response.writeHead(code, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  close = () => server.close().closeAllConnections();

  const credentials = {
    server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    authorize: () => ({ agent: new Agent(), headers: {} }),
  };
  const { state, fleet } = new Scene({}).pod('db', 'a');
  const pods = { observe: jest.fn(), observeDeleted: jest.fn() };
  const bench = {
    client: new KubeClient({ credentials, fieldManager: 'test' }),
    term: { signal: new AbortController().signal, isValid: () => leads },
    watch: { state, pods },
  } as unknown as Workbench;
  const evictions = fleet.podsByNode.get('a').map((pod) => ({ pod, late: false }));
  const run = () => evictAll(bench, 'attempt-1', evictions);
  return { run, requests, pods, answer: () => state.evictions.get('uid-db')! };
}

test('201 is accepted, and the request names the UID', async () => {
  const { run, requests, answer } = await evicting(CREATED);
  await run();
  expect(answer()).toMatchObject({ result: 'accepted', attempt: 'attempt-1', tries: 1 });
  expect(requests).toMatchObject([
    {
      line: `POST ${POD_PATH}/eviction`,
      body: { kind: 'Eviction', deleteOptions: { preconditions: { uid: 'uid-db' } } },
    },
  ]);
});

test.each([
  [404, 'has gone', 'accepted', refusal(404, 'not found')],
  [404, 'is still there', 'error', podWith('uid-db')],
  [409, 'has another UID', 'accepted', podWith('uid-successor')],
  [409, 'has the same UID', 'error', podWith('uid-db')],
  [409, 'cannot be read', 'error', refusal(500, 'etcd is down')],
])('%i for a pod that %s counts as %s', async (code, _, result, toRead) => {
  const { run, requests, pods, answer } = await evicting(refusal(code, 'no'), toRead);
  await run();
  expect(answer().result).toBe(result);
  expect(requests.map(({ line }) => line)).toEqual([`POST ${POD_PATH}/eviction`, `GET ${POD_PATH}`]);
  expect(pods.observeDeleted).toHaveBeenCalledTimes(result === 'accepted' ? 1 : 0);
});

test("429 with a budget as its cause is the budget's refusal", async () => {
  const { run, answer } = await evicting(refusal(429, 'needs 2 pods', { causes: [{ reason: 'DisruptionBudget' }] }));
  await run();
  expect(answer()).toMatchObject({ result: 'budget', message: '429 needs 2 pods' });
});

test('any other 429 is throttling, whose Retry-After is obeyed', async () => {
  const { run, requests, answer } = await evicting({ ...refusal(429, 'slow down'), headers: { 'retry-after': '45' } });
  await run();
  expect([answer().result, answer().retryAt - answer().at, requests.length]).toEqual(['error', 45_000, 1]);
});

test.each([403, 500])("%i is an error in the server's words, and each try is counted", async (code) => {
  const { run, requests, answer } = await evicting(refusal(code, 'the cause'));
  await run();
  await run();
  expect(answer()).toMatchObject({ result: 'error', message: `${code} the cause`, tries: 2 });
  expect(answer().retryAt).toBeGreaterThan(answer().at);
  expect(requests).toHaveLength(2);
});

test('a process that no longer leads sends nothing', async () => {
  const { run, requests } = await evicting(CREATED, undefined, false);
  await expect(run()).rejects.toThrow('no longer leads');
  expect(requests).toEqual([]);
});
