import { hasCode } from '@brupop/kube/errors';
import { mergePatchBetween } from '@brupop/kube/merge-patch';
import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import { DEFAULT_POLICY } from '@brupop/models/names';
import type { Policy } from '@brupop/models/policy';
import type { PolicyVerdict } from '../plan/types.ts';
import { rereadPolicy } from './reads.ts';
import { asLeader, StaleError, type Workbench } from './workbench.ts';

async function send(bench: Workbench, name: string, request: () => Promise<Policy>): Promise<void> {
  try {
    bench.watch.policies.observe(await request());
  } catch (error) {
    if (!hasCode(error, 404, 409)) throw error;
    await rereadPolicy(bench, name);
    throw new StaleError(`policy ${name} has changed`);
  }
}

export function createDefaultPolicy(bench: Workbench): Promise<void> {
  const { apiVersion, kind } = Resources.policies;
  const policy = { apiVersion, kind, metadata: { name: DEFAULT_POLICY }, spec: {} };
  return send(bench, DEFAULT_POLICY, () =>
    bench.client.create(collectionPath(Resources.policies), policy, asLeader(bench)),
  );
}

export async function writePolicyStatus(bench: Workbench, { name, status }: PolicyVerdict): Promise<void> {
  const before = bench.watch.policies.get(name);
  const changes = before && mergePatchBetween(before.status, status);
  if (!changes) return;
  const patch = { metadata: { resourceVersion: before.metadata.resourceVersion }, status: changes };
  await send(bench, name, () =>
    bench.client.patch(objectPath(Resources.policies, name, undefined, 'status'), patch, asLeader(bench)),
  );
}
