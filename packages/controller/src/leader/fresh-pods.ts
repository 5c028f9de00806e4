import { collectionPath, Resources } from '@brupop/kube/paths';
import type { ListPage } from '@brupop/kube/wire';
import pLimit from 'p-limit';
import type { PodView } from '../fleet/fleet.ts';
import { podView, UNFINISHED_PODS, type WirePod } from '../fleet/pod-view.ts';
import { asLeader, type Workbench } from './workbench.ts';

// Before Kubernetes 1.31, or on an old etcd, a list of one node's pods reads every pod of the cluster. The watch is as
// good once it has passed the present revision, but it moves only when some pod changes.

/** With this many nodes under way, or pods, some pod changes all the time. */
const BUSY = { slots: 8, pods: 10_000 };
const CATCH_UP_MS = 2_000;
const LIST_TIMEOUT_MS = 60_000;

/** Many such lists at once would slow the watch, and so call for yet more of them. */
const inTurn = pLimit(1);

async function listPodsOn(bench: Workbench, node: string): Promise<PodView[]> {
  const fieldSelector = `spec.nodeName=${node},${UNFINISHED_PODS}`;
  const options = { fieldSelector, timeoutMs: LIST_TIMEOUT_MS, ...asLeader(bench) };
  const pods = await bench.client.list<WirePod>(collectionPath(Resources.pods), options);
  for (const pod of pods) bench.watch.pods.observe(pod);
  return pods.flatMap((pod) => podView(pod, bench.namespace) ?? []);
}

/** The node's pods as of this call or later. */
export async function freshPodsOn(bench: Workbench, node: string): Promise<readonly PodView[]> {
  const { client, watch } = bench;
  const slots = Object.keys(bench.fleet()?.ledger.data.slots ?? {}).length;
  if (slots < BUSY.slots && watch.pods.size < BUSY.pods) return listPodsOn(bench, node);

  const options = { query: { limit: 1 }, ...asLeader(bench) };
  const { metadata } = await client.get<ListPage<WirePod>>(collectionPath(Resources.pods), options);
  const watched = async (ms: number): Promise<readonly PodView[] | undefined> =>
    (await watch.pods.reaches(metadata.resourceVersion, ms)) ? bench.fleet()?.podsByNode.get(node) : undefined;
  return (await watched(CATCH_UP_MS)) ?? inTurn(async () => (await watched(0)) ?? listPodsOn(bench, node));
}
