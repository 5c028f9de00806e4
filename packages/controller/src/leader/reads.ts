import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import { LEDGER_NAME } from '@brupop/models/names';
import type { Policy } from '@brupop/models/policy';
import type { Shadow } from '@brupop/models/shadow';
import type { WatchCache } from '@brupop/kube/cache';
import type { KubeObject, ListPage } from '@brupop/kube/wire';
import type { PodView } from '../fleet/fleet.ts';
import type { WireLedger } from '../fleet/ledger-view.ts';
import type { WireNode } from '../fleet/node-view.ts';
import { podView, UNFINISHED_PODS, type WirePod } from '../fleet/pod-view.ts';
import { asLeader, StaleError, type Workbench } from './workbench.ts';

// Reads that go past the caches. Each also brings its cache up to date, so a lagging watch cannot hold up the next plan.

async function reread<Wire extends KubeObject>(
  bench: Workbench,
  cache: Pick<WatchCache<Wire, unknown>, 'observe' | 'observeDeleted'>,
  path: string,
  known?: { name: string; namespace?: string; uid: string },
): Promise<Wire | undefined> {
  const fresh = await bench.client.getOrUndefined<Wire>(path, asLeader(bench));
  if (known && fresh?.metadata.uid !== known.uid) cache.observeDeleted(known);
  if (fresh) cache.observe(fresh);
  return fresh;
}

export function rereadNode(bench: Workbench, node: { name: string; uid: string }): Promise<WireNode | undefined> {
  return reread<WireNode>(bench, bench.watch.nodes, objectPath(Resources.nodes, node.name), node);
}

export function rereadShadow(bench: Workbench, name: string, known?: Shadow): Promise<Shadow | undefined> {
  return reread<Shadow>(
    bench,
    bench.watch.shadows,
    objectPath(Resources.shadows, name, bench.namespace),
    known?.metadata,
  );
}

/** Throws unless the shadow is still as the plan saw it. */
export async function confirmShadow(bench: Workbench, shadow: Shadow): Promise<void> {
  const { name, resourceVersion } = shadow.metadata;
  const fresh = await rereadShadow(bench, name, shadow);
  if (fresh?.metadata.resourceVersion !== resourceVersion) throw new StaleError(`${name} has changed`);
}

export function rereadPod(bench: Workbench, pod: PodView): Promise<WirePod | undefined> {
  return reread<WirePod>(bench, bench.watch.pods, objectPath(Resources.pods, pod.name, pod.namespace), pod);
}

export function rereadLedger(bench: Workbench): Promise<WireLedger | undefined> {
  return reread<WireLedger>(bench, bench.watch.ledger, objectPath(Resources.configMaps, LEDGER_NAME, bench.namespace));
}

export function rereadPolicy(bench: Workbench, name: string): Promise<Policy | undefined> {
  const { policies } = bench.watch;
  return reread<Policy>(bench, policies, objectPath(Resources.policies, name), policies.get(name)?.metadata);
}

/** With this many nodes under way, pods change all the time, so their watch soon passes any given revision. */
const BUSY_SLOTS = 8;
const CATCH_UP_MS = 2_000;

/** Whether the watch has delivered every change to a pod up to this moment. */
async function podsAreCurrent(bench: Workbench): Promise<boolean> {
  const options = { query: { limit: 1 }, ...asLeader(bench) };
  const { metadata } = await bench.client.get<ListPage<WirePod>>(collectionPath(Resources.pods), options);
  return bench.watch.pods.reaches(metadata.resourceVersion, CATCH_UP_MS);
}

/** Before Kubernetes 1.31, listing one node's pods reads every pod from etcd, so a large rollout avoids that. */
export async function rereadPodsOn(bench: Workbench, node: string): Promise<readonly PodView[]> {
  const busy = Object.keys(bench.fleet()?.ledger.data.slots ?? {}).length >= BUSY_SLOTS;
  const current = busy && (await podsAreCurrent(bench)) ? bench.fleet() : undefined;
  if (current) return current.podsByNode.get(node);

  const fieldSelector = `spec.nodeName=${node},${UNFINISHED_PODS}`;
  const pods = await bench.client.list<WirePod>(collectionPath(Resources.pods), { fieldSelector, ...asLeader(bench) });
  for (const pod of pods) bench.watch.pods.observe(pod);
  return pods.flatMap((pod) => podView(pod, bench.namespace) ?? []);
}
