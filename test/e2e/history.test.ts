import { DEFAULT_RING, pagePath, pagesPath, type Ring, type StoredPage } from '@brupop/controller/history/page';
import { readHistory } from '@brupop/controller/history/read';
import { HistoryStore } from '@brupop/controller/history/store';
import { KubeClient, type RequestOptions } from '@brupop/kube/client';
import { tokenCredentials } from '@brupop/kube/credentials';
import { beforeEach, expect, test } from '@jest/globals';
import { useCluster } from '../support/cluster.ts';
import { attemptRecord, NOW } from '../support/observations.ts';

const cluster = useCluster({ nodes: 0, operator: false });

/** Each page takes two records. */
const TINY: Ring = { pages: 3, pageBytes: 1000 };

class ObservedClient extends KubeClient {
  requests: string[] = [];
  loseNextWrite = false;

  override async request<T>(method: string, path: string, body?: object, options?: RequestOptions): Promise<T> {
    this.requests.push(method);
    const answer = await super.request<T>(method, path, body, options);
    if (method === 'GET' || !this.loseNextWrite) return answer;
    this.loseNextWrite = false;
    throw new Error('the reply was lost');
  }
}

let client: ObservedClient;
let namespace = 'history';

beforeEach(async () => {
  namespace += 'x';
  await cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
  const credentials = tokenCredentials(cluster.sandbox.controlPlane.access('admin'));
  client = new ObservedClient({ credentials, fieldManager: 'test' });
});

const nth = (index: number) => attemptRecord({ id: `attempt/${index}` }, NOW + index * 60_000);
const range = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => from + index);
const stored = async () => (await readHistory(client, namespace)).records;

async function appendInTurn(store: HistoryStore, indices: number[]) {
  for (const index of indices) expect(await store.append(nth(index))).toBe(true);
}

test('a record is stored once, whichever leader repeats it and however many pages later', async () => {
  const first = new HistoryStore(client, namespace, TINY);
  expect(await Promise.all([first.append(nth(0)), first.append(nth(0))])).toEqual([true, false]);
  await appendInTurn(first, range(1, 5));
  const second = new HistoryStore(client, namespace, TINY);
  expect(await Promise.all(range(0, 6).map((index) => second.append(nth(index))))).toEqual([
    ...Array<boolean>(5).fill(false),
    true,
  ]);
  expect(await first.append(nth(5))).toBe(false);
  expect(await stored()).toEqual(range(0, 6).map(nth));
});

test('two writers that race lose nothing and double nothing', async () => {
  const stores = [0, 1].map(() => new HistoryStore(client, namespace, { ...TINY, pages: 50 }));
  for (const index of range(0, 12)) {
    const added = await Promise.all(stores.map((store) => store.append(nth(index))));
    expect(added.sort()).toEqual([false, true]);
  }
  expect(await stored()).toEqual(range(0, 12).map(nth));
});

test('after a lost reply the record is stored once, and still reported as new', async () => {
  const store = new HistoryStore(client, namespace);
  client.loseNextWrite = true;
  await expect(store.append(nth(0))).rejects.toThrow('the reply was lost');
  await appendInTurn(store, [0]);
  expect(await stored()).toEqual([nth(0)]);
});

test('a full ring drops its oldest page', async () => {
  await appendInTurn(new HistoryStore(client, namespace, TINY), range(0, 9));
  expect(await stored()).toEqual(range(4, 9).map(nth));
});

test("the ring goes around somebody else's ConfigMap, and around a page that it cannot parse", async () => {
  const foreign = { apiVersion: 'v1', kind: 'ConfigMap', data: { notes: 'mine' } };
  await cluster.apply({ ...foreign, metadata: { name: 'brupop-history-1', namespace } });
  const store = new HistoryStore(client, namespace, { ...TINY, pages: 4 });
  await appendInTurn(store, [0, 1, 2]);
  await client.patch(pagePath(namespace, 'brupop-history-0'), { data: { future: '{"format":2}' } });
  await appendInTurn(store, range(3, 8));

  expect(await readHistory(client, namespace)).toEqual({
    records: [0, 1, 4, 5, 6, 7].map(nth),
    unreadable: ['brupop-history-0/future'],
  });
  expect((await client.get<StoredPage>(pagePath(namespace, 'brupop-history-1'))).data).toEqual(foreign.data);
});

test('the history may be cleared under a running controller', async () => {
  const store = new HistoryStore(client, namespace);
  await appendInTurn(store, [0]);
  await cluster.kubectl('-n', namespace, 'delete', 'configmaps', '-l', 'brupop.bottlerocket.aws/history');
  await appendInTurn(store, [1]);
  expect(await stored()).toEqual([nth(1)]);
});

test('a rollout of 5,000 nodes takes a fifth of the ring, and the next record costs one request', async () => {
  const store = new HistoryStore(client, namespace);
  await Promise.all(range(0, 5000).map((index) => store.append(nth(index))));
  const pages = await client.list(pagesPath(namespace), { labelSelector: 'brupop.bottlerocket.aws/history' });
  expect(pages.length).toBeLessThanOrEqual(DEFAULT_RING.pages / 5);

  const successor = new HistoryStore(client, namespace);
  client.requests = [];
  await appendInTurn(successor, [5000, 5001]);
  expect(client.requests).toEqual(['GET', 'GET', 'PATCH', 'PATCH']);
  expect(await stored()).toHaveLength(5002);
});
