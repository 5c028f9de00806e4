import { hasCode } from '@brupop/kube/errors';
import { objectPath, Resources } from '@brupop/kube/paths';
import type { Stored } from '@brupop/kube/wire';
import { nodeNameOf } from '@brupop/models/names';
import type { Policy } from '@brupop/models/policy';
import type { AttemptRecord } from '@brupop/models/record';
import type { Shadow, ShadowSpec } from '@brupop/models/shadow';
import type { V1Job } from '@kubernetes/client-node';
import type { NodeView } from '../fleet/fleet.ts';
import { ledgerView } from '../fleet/ledger-view.ts';
import { nodeView, type WireNode } from '../fleet/node-view.ts';
import { createHookJob, HookSourceError } from '../hooks/job.ts';
import { mayPermit } from '../plan/permit.ts';
import { sameWhenStored } from '../plan/same.ts';
import type { Action, HookRun, NodePatch } from '../plan/types.ts';
import { evictAll } from './evict.ts';
import { freshPodsOn } from './fresh-pods.ts';
import { confirmShadow, rereadLedger, rereadNode, rereadPolicy } from './reads.ts';
import { createShadow, deleteShadow, ownShadow, writeSpec, writeStatus } from './shadow-writes.ts';
import { asLeader, StaleError, type Workbench } from './workbench.ts';

export function perform(bench: Workbench, action: Action): Promise<void> {
  switch (action.kind) {
    case 'createShadow':
      return createShadow(bench, action.node);
    case 'ownShadow':
      return ownShadow(bench, action.node, action.shadow);
    case 'deleteShadow':
      return deleteShadow(bench, action.shadow);
    case 'writeSpec':
      return writeSpec(bench, action.shadow, action.spec, action.clearRetry);
    case 'permit':
      return permit(bench, action.shadow, action.spec);
    case 'writeStatus':
      return writeStatus(bench, action.shadow, action.status);
    case 'patchNode':
      return patchNode(bench, action.node, action.patch, action.ifShadow);
    case 'evict':
      return evictAll(bench, action.attempt, action.evictions);
    case 'runHook':
      return runHook(bench, action.run);
    case 'record':
      return record(bench, action.record);
  }
}

export async function record(bench: Workbench, attempt: AttemptRecord): Promise<void> {
  asLeader(bench);
  if (await bench.history.append(attempt)) bench.announcer.attemptRecorded(attempt);
}

async function patchNode(bench: Workbench, node: NodeView, patch: NodePatch, ifShadow?: Shadow): Promise<void> {
  if (ifShadow) await confirmShadow(bench, ifShadow);
  try {
    const after = await bench.client.patch<WireNode>(objectPath(Resources.nodes, node.name), patch, asLeader(bench));
    bench.watch.nodes.observe(after);
    if (after.metadata.resourceVersion === node.resourceVersion)
      throw new Error(`a patch of Node ${node.name} had no effect`);
  } catch (error) {
    if (!hasCode(error, 404, 409)) throw error;
    await rereadNode(bench, node);
    throw new StaleError(`Node ${node.name} has changed`);
  }
}

function intentOf(policy: Policy | undefined): unknown {
  return policy && [policy.metadata.uid, policy.metadata.generation, policy.metadata.annotations];
}

async function permit(bench: Workbench, shadow: Shadow, spec: ShadowSpec): Promise<void> {
  const { attempt, permit: wanted } = spec;
  if (!attempt || !wanted) throw new Error('a permit needs an attempt');
  const name = nodeNameOf(shadow.metadata.name);
  const policy = bench.watch.policies.get(attempt.policy);
  const [node, pods, ledger] = await Promise.all([
    rereadNode(bench, { name, uid: wanted.node_uid }),
    freshPodsOn(bench, name),
    rereadLedger(bench),
    rereadPolicy(bench, attempt.policy),
  ]);
  const fleet = bench.fleet();
  const samePolicy = sameWhenStored(intentOf(policy), intentOf(bench.watch.policies.get(attempt.policy)));
  if (
    !fleet ||
    !node ||
    !ledger ||
    !samePolicy ||
    !mayPermit(fleet, attempt, { node: nodeView(node), pods, ledger: ledgerView(ledger) }, Date.now())
  ) {
    throw new StaleError(`${name} is not ready for its permit after all`);
  }
  await writeSpec(bench, shadow, spec);
}

async function runHook(bench: Workbench, run: HookRun): Promise<void> {
  const { namespace } = run.source;
  try {
    await createHookJob(bench.client, run, asLeader(bench).signal);
  } catch (error) {
    if (!(error instanceof HookSourceError) && !hasCode(error, 400, 403, 404, 422)) throw error;
    bench.watch.state.jobErrors.set(`${namespace}/${run.job}`, error.message);
    return;
  }
  const job = await bench.client.get<Stored<V1Job>>(objectPath(Resources.jobs, run.job, namespace), asLeader(bench));
  const jobs = bench.watch.jobs.get(namespace);
  if (!jobs?.synced) throw new Error(`the Jobs of namespace ${namespace} cannot be watched`);
  jobs.observe(job);
}
