import { objectPath, Resources } from '@brupop/kube/paths';
import { LEDGER_NAME } from '@brupop/models/names';
import type { Policy } from '@brupop/models/policy';
import type { Shadow } from '@brupop/models/shadow';
import type { WatchCache } from '@brupop/kube/cache';
import type { KubeObject } from '@brupop/kube/wire';
import type { PodView } from '../fleet/fleet.ts';
import type { WireLedger } from '../fleet/ledger-view.ts';
import type { WireNode } from '../fleet/node-view.ts';
import type { WirePod } from '../fleet/pod-view.ts';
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
