import { once } from 'node:events';
import { bundleOf, holdingsOf } from '@brupop/controller/certificates/holdings';
import { createAuthority } from '@brupop/controller/certificates/issue';
import { maintainCertificates } from '@brupop/controller/certificates/maintain';
import { type CacheOptions, WatchCache } from '@brupop/kube/cache';
import { KubeClient } from '@brupop/kube/client';
import { tokenCredentials } from '@brupop/kube/credentials';
import { Election, type Lead, type Term } from '@brupop/kube/election';
import { EventRecorder } from '@brupop/kube/events';
import { kubeconfigCredentials } from '@brupop/kube/kubeconfig';
import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import type { KubeObject } from '@brupop/kube/wire';
import { CA_CONFIG_MAP, CA_SECRET, SERVING_SECRET } from '@brupop/models/names';
import { silentLogger } from '@brupop/runtime/log';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import pLimit from 'p-limit';
import { ApiRelay } from '../support/api-relay.ts';
import { useCluster } from '../support/cluster.ts';

type WithData = KubeObject & { data: Record<string, string> };

const cluster = useCluster({ nodes: 1, operator: false, referee: false });
const relay = new ApiRelay();
const logger = silentLogger();
const namespace = 'default';
let relayed: KubeClient;

beforeAll(async () => {
  const access = cluster.sandbox.controlPlane.access('admin');
  await relay.start(access);
  const credentials = tokenCredentials({ server: relay.url, token: access.token, ca: relay.ca });
  relayed = new KubeClient({ credentials, fieldManager: 'test' });
});
afterAll(() => relay.stop());

const stops: (() => Promise<void>)[] = [];
afterEach(async () => {
  relay.mend();
  await Promise.all(stops.splice(0).map((stop) => stop()));
});

/** Until the returned function is called, or the test ends. */
function inBackground(run: (signal: AbortSignal) => Promise<void>) {
  const controller = new AbortController();
  const done = run(controller.signal);
  const stop = () => (controller.abort(), done);
  stops.push(stop);
  return stop;
}

const configMap = (name: string) => objectPath(Resources.configMaps, name, namespace);

describe('the cache', () => {
  const put = (set: string, name: string, value: string) =>
    cluster.client.apply<WithData>(configMap(name), {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name, labels: { set } },
      data: { value },
    });

  async function following(set: string, options: Partial<CacheOptions<WithData, string>> = {}) {
    const changes: string[] = [];
    const cache = new WatchCache<WithData, string>({
      ...{ client: relayed, logger, resource: Resources.configMaps, namespace, labelSelector: `set=${set}` },
      trim: ({ data }) => data.value,
      onChange: (previous, next, name) => changes.push(`${name}: ${previous ?? '-'} > ${next ?? '-'}`),
      ...options,
    });
    inBackground((signal) => cache.run(signal));
    await cache.whenSynced();
    return { cache, changes };
  }

  test('lists in pages, then follows each change, and a late answer revives nothing', async () => {
    await pLimit(8).map(Array(260).keys(), (index) => put('many', `many-${index}`, 'a'));
    const { cache, changes } = await following('many');
    expect(changes.splice(0)).toHaveLength(260);
    expect(relay.attempts.filter((line) => line.includes('continue='))).toHaveLength(1);

    const answer = await put('many', 'many-0', 'b');
    cache.observe(answer);
    expect(cache.get('many-0')).toBe('b');
    await cluster.client.delete(configMap('many-0'));
    await cluster.waitFor('the deletion', () => cache.get('many-0') === undefined);
    cache.observe(answer);
    expect(changes).toEqual(['many-0: a > b', 'many-0: b > -']);
  });

  test('notices a connection that has gone silent', async () => {
    const { cache } = await following('silent', { watchSeconds: 2 });
    await put('silent', 'silent', 'a');
    await cluster.waitFor('the watch to work', () => cache.get('silent'));
    relay.silence();
    await put('silent', 'silent', 'b');
    await cluster.waitFor('the change', () => cache.get('silent') === 'b');
    relay.cut();
  });

  test('says that it is broken, and finds what it missed when a restarted API server has forgotten it', async () => {
    await Promise.all(['kept', 'changed', 'deleted'].map((name) => put('gap', name, 'a')));
    const { cache, changes } = await following('gap');
    changes.length = 0;
    relay.cut();
    await cluster.waitFor('the cache to be broken', () => !cache.health.unbroken);
    await put('gap', 'changed', 'b');
    await cluster.client.delete(configMap('deleted'));
    await cluster.sandbox.restartApiServer();
    relay.mend();
    await cluster.waitFor('the cache to be whole', () => cache.health.unbroken && changes.length > 1);
    expect(changes.sort()).toEqual(['changed: a > b', 'deleted: a > -']);
  });
});

describe('the election', () => {
  // Longer than any test may take, so no hand-over below can have waited for it.
  const FOREVER_MS = 3_600_000;
  const lease = (name: string) => objectPath(Resources.leases, name, namespace);
  const holderOf = async (name: string) =>
    (await cluster.client.get<{ spec: { holderIdentity?: string } }>(lease(name))).spec.holderIdentity;

  const noWork: Lead = () => Promise.resolve();

  function candidate(
    name: string,
    identity: string,
    { leaseMs = FOREVER_MS, client = cluster.client, work = noWork } = {},
  ) {
    const terms: Term[] = [];
    const election = new Election({ client, logger, namespace, name, identity, leaseMs });
    const lead: Lead = async (term) => {
      terms.push(term);
      await Promise.all([once(term.signal, 'abort'), work(term)]);
    };
    return {
      terms,
      stop: inBackground((signal) => election.run(lead, signal)),
      leads: (term = 1) => cluster.waitFor(`${identity} to lead`, () => terms[term - 1]),
      standsBy: () => cluster.waitFor(`${identity} to stand by`, () => election.synced),
    };
  }

  test('of many that start together one leads, and each hands over when it stops', async () => {
    const left = new Set(['a', 'b', 'c', 'd'].map((identity) => candidate('crowd', identity)));
    while (left.size > 0) {
      const leader = await cluster.waitFor('a leader', () => [...left].find(({ terms }) => terms.length > 0));
      await Promise.all([...left].map(({ standsBy }) => standsBy()));
      expect([...left].flatMap(({ terms }) => terms)).toHaveLength(1);
      await leader.stop();
      left.delete(leader);
    }
    expect(await holderOf('crowd')).toBeUndefined();
  });

  test('the Lease is released only when the work has stopped', async () => {
    let finish = () => {};
    const slow = candidate('slow', 'a', { work: () => new Promise((resolve) => (finish = resolve)) });
    const term = await slow.leads();
    const stopped = slow.stop();
    const other = candidate('slow', 'b');
    await other.standsBy();
    expect([term.isValid(), await holderOf('slow'), other.terms]).toEqual([false, 'a', []]);
    finish();
    await Promise.all([stopped, other.leads()]);
  });

  test('a leader that steps down lets the other win, and stays a candidate', async () => {
    const first = candidate('polite', 'a');
    (await first.leads()).stepDown();
    await cluster.waitFor('the release', async () => (await holderOf('polite')) === undefined);
    const second = candidate('polite', 'b');
    await second.leads();
    expect(first.terms).toHaveLength(1);
    await second.stop();
    await first.leads(2);
  });

  test('a restarted process takes over from itself at once', async () => {
    const spec = { holderIdentity: 'a', leaseDurationSeconds: 3600 };
    await cluster.apply({ apiVersion: Resources.leases.apiVersion, kind: 'Lease', metadata: { name: 'again' }, spec });
    expect((await candidate('again', 'a').leads()).isValid()).toBe(true);
  });

  test('deleting the Lease ends the term, and starts the next', async () => {
    const leader = candidate('deleted', 'a');
    const term = await leader.leads();
    await cluster.client.delete(lease('deleted'));
    await leader.leads(2);
    expect(term.signal.aborted).toBe(true);
  });

  test('a leader that is cut off has stopped before the other starts', async () => {
    const cutOff = candidate('cut', 'a', { leaseMs: 2000, client: relayed });
    await cutOff.leads();
    relay.cut();
    let overlapped: boolean | undefined;
    const work = () => Promise.resolve(void (overlapped ??= cutOff.terms.some((term) => term.isValid())));
    await candidate('cut', 'b', { work }).leads();
    expect(overlapped).toBe(false);
    await cluster.waitFor('the term to end', () => cutOff.terms.every(({ signal }) => signal.aborted));
  });

  test('a process woken from a freeze knows before any timer has fired', async () => {
    let afterFreeze: object | undefined;
    const work: Lead = (term) => {
      if (afterFreeze === undefined) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1400);
      afterFreeze ??= { valid: term.isValid(), aborted: term.signal.aborted };
      return Promise.resolve();
    };
    await candidate('frozen', 'a', { leaseMs: 2000, work }).leads();
    expect(afterFreeze).toEqual({ valid: false, aborted: false });
  });
});

test("a Node's Event shows in kubectl describe, written through a kubeconfig", async () => {
  const credentials = kubeconfigCredentials({ kubeconfig: cluster.sandbox.files.kubeconfig });
  const recorder = new EventRecorder({
    client: new KubeClient({ credentials, fieldManager: 'test' }),
    logger,
    component: 'tester',
  });
  const subject = { resource: Resources.nodes, name: 'node-1', uid: cluster.node('node-1')!.metadata.uid };
  recorder.record({ subject, type: 'Warning', reason: 'Tested', message: 'It shows.' });
  await recorder.flush(120_000);
  expect(await cluster.kubectl('describe', 'node', 'node-1')).toMatch(/Warning +Tested .* tester +It shows\./);
});

describe('certificates', () => {
  const secret = (name: string) => objectPath(Resources.secrets, name, namespace);
  const base64 = (text: string) => Buffer.from(text).toString('base64');
  const bundle = async () => (await cluster.client.get<WithData>(configMap(CA_CONFIG_MAP))).data['ca.crt'];
  const maintain = (source: 'controller' | 'cert-manager') =>
    inBackground((signal) => maintainCertificates({ client: relayed, logger, namespace, source }, signal));

  async function trustedServing() {
    const { data } = await cluster.client.get<WithData>(secret(SERVING_SECRET));
    const files = Object.entries(data).map(([name, text]) => [name, Buffer.from(text, 'base64').toString()] as const);
    const { serving } = holdingsOf({ serving: Object.fromEntries(files) }, namespace);
    return bundleOf(await bundle()).some(({ pem }) => pem === serving?.issuer?.pem);
  }

  test('are made, and made again when deleted or corrupt', async () => {
    maintain('controller');
    await cluster.waitFor('a trusted certificate', trustedServing);
    const first = await bundle();
    for (const damage of [
      () => cluster.client.delete(secret(SERVING_SECRET)),
      () => cluster.client.patch(secret(SERVING_SECRET), { data: { 'tls.key': base64('junk') } }),
      () => cluster.client.delete(configMap(CA_CONFIG_MAP)),
      () => cluster.client.patch(configMap(CA_CONFIG_MAP), { data: null }),
    ]) {
      await damage();
      await cluster.waitFor('the repair', trustedServing);
      expect(await bundle()).toBe(first);
    }
    await cluster.client.patch(secret(CA_SECRET), { data: { 'ca.key': base64('junk') } });
    await cluster.waitFor('a new CA beside the old', async () => bundleOf(await bundle()).length === 2);
    expect(await trustedServing()).toBe(true);
  });

  test('under cert-manager, its CA is passed on to the agents and no Secret is written', async () => {
    const { pem } = await createAuthority(60_000, Date.now());
    await Promise.all([CA_SECRET, SERVING_SECRET].map((name) => cluster.client.delete(secret(name))));
    const start = relay.attempts.length;
    maintain('cert-manager');
    const filled = { metadata: { name: SERVING_SECRET }, data: { 'ca.crt': base64(pem) } };
    await cluster.client.create(collectionPath(Resources.secrets, namespace), filled);
    await cluster.waitFor('the copy', async () => (await bundle()) === pem);
    const writes = relay.attempts.slice(start).filter((line) => !line.startsWith('GET'));
    expect(writes.filter((line) => !line.includes(CA_CONFIG_MAP))).toEqual([]);
  });
});
