import { hasCode } from '@brupop/kube/errors';
import { mergePatchBetween } from '@brupop/kube/merge-patch';
import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import { Annotation, nodeNameOf, shadowName } from '@brupop/models/names';
import type { Metadata } from '@brupop/models/primitives';
import { ControllerStatus, type Shadow, type ShadowSpec } from '@brupop/models/shadow';
import type { NodeView } from '../fleet/fleet.ts';
import { rereadShadow } from './reads.ts';
import { asLeader, StaleError, type Workbench } from './workbench.ts';

const NO_STATUS = Object.fromEntries(Object.keys(ControllerStatus.shape).map((field) => [field, null]));

function ownedBy({ name, uid }: NodeView): Metadata['ownerReferences'] {
  return [{ apiVersion: 'v1', kind: 'Node', name, uid }];
}

async function write(
  bench: Workbench,
  name: string,
  before: Shadow | undefined,
  send: () => Promise<Shadow>,
): Promise<void> {
  let after: Shadow;
  try {
    after = await send();
  } catch (error) {
    if (hasCode(error, 404, 409, 422)) {
      const fresh = await rereadShadow(bench, name, before);
      if (fresh?.metadata.resourceVersion !== before?.metadata.resourceVersion)
        throw new StaleError(`${name} has changed`);
    }
    throw error;
  }
  bench.watch.shadows.observe(after);
  if (!before) return;
  if (after.metadata.resourceVersion === before.metadata.resourceVersion)
    throw new Error(`a write to ${name} had no effect`);
  const node = bench.watch.nodes.get(nodeNameOf(name));
  if (node) bench.announcer.shadowChanged(node, before, after);
}

function patch(bench: Workbench, shadow: Shadow, body: object, subresource?: 'status'): Promise<void> {
  const { name } = shadow.metadata;
  const path = objectPath(Resources.shadows, name, bench.namespace, subresource);
  return write(bench, name, shadow, () => bench.client.patch(path, body, asLeader(bench)));
}

export function createShadow(bench: Workbench, node: NodeView): Promise<void> {
  const name = shadowName(node.name);
  const { apiVersion, kind } = Resources.shadows;
  const shadow = { apiVersion, kind, metadata: { name, ownerReferences: ownedBy(node) }, spec: { state: 'Idle' } };
  const path = collectionPath(Resources.shadows, bench.namespace);
  return write(bench, name, undefined, () => bench.client.create(path, shadow, asLeader(bench)));
}

export function ownShadow(bench: Workbench, node: NodeView, shadow: Shadow): Promise<void> {
  const { resourceVersion, ownerReferences = [] } = shadow.metadata;
  return patch(bench, shadow, {
    metadata: { resourceVersion, ownerReferences: [...ownerReferences, ...(ownedBy(node) ?? [])] },
  });
}

export function writeSpec(bench: Workbench, shadow: Shadow, spec: ShadowSpec, clearRetry = false): Promise<void> {
  const annotations = clearRetry ? { [Annotation.retry]: null } : undefined;
  const metadata = { resourceVersion: shadow.metadata.resourceVersion, annotations };
  return patch(bench, shadow, { metadata, spec: mergePatchBetween(shadow.spec, spec) });
}

/** Every field of ours is sent, so that the result does not depend on a status that may have been stale. */
export function writeStatus(bench: Workbench, shadow: Shadow, status: ControllerStatus): Promise<void> {
  const given = Object.entries(status as Record<string, unknown>).filter(([, value]) => value !== undefined);
  const latest = bench.watch.shadows.get(shadow.metadata.name) ?? shadow;
  const body = { metadata: { uid: shadow.metadata.uid }, status: { ...NO_STATUS, ...Object.fromEntries(given) } };
  return patch(bench, latest, body, 'status');
}

export async function deleteShadow(bench: Workbench, shadow: Shadow): Promise<void> {
  const { name, uid, resourceVersion } = shadow.metadata;
  try {
    const path = objectPath(Resources.shadows, name, bench.namespace);
    await bench.client.delete(path, { preconditions: { uid, resourceVersion }, ...asLeader(bench) });
  } finally {
    await rereadShadow(bench, name, shadow);
  }
}
