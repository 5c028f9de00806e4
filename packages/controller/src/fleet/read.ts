import type { KubeClient } from '@brupop/kube/client';
import { hasCode } from '@brupop/kube/errors';
import { collectionPath, objectPath, type Resource, Resources } from '@brupop/kube/paths';
import type { Stored } from '@brupop/kube/wire';
import { LEADER_LEASE, LEDGER_NAME, Label } from '@brupop/models/names';
import type { Policy } from '@brupop/models/policy';
import type { V1Lease } from '@kubernetes/client-node';
import { readControllerDefaults } from '../policy/defaults.ts';
import type { Fleet } from './fleet.ts';
import { EMPTY_LEDGER, ledgerView, type WireLedger } from './ledger-view.ts';
import { nodeView } from './node-view.ts';
import { podView, UNFINISHED_PODS, type WirePod } from './pod-view.ts';
import { attachmentView, budgetView, jobView, policyView, shadowView } from './small-views.ts';
import { FleetState } from './state.ts';

/** The planner's input, listed once. It works where the operator is not installed: what is missing reads as empty. */
export async function readFleet(client: KubeClient, namespace: string): Promise<{ fleet: Fleet; policies: Policy[] }> {
  const state = new FleetState();
  const policies: Policy[] = [];

  async function each(
    resource: Resource,
    take: (object: never) => unknown,
    {
      within,
      tolerate = [404],
      ...selectors
    }: { within?: string; tolerate?: number[]; fieldSelector?: string; labelSelector?: string } = {},
  ): Promise<void> {
    try {
      for await (const page of client.pages<never>(collectionPath(resource, within), selectors))
        page.items.forEach(take);
    } catch (error) {
      if (!hasCode(error, ...tolerate)) throw error;
    }
  }

  // What only matters in the middle of a drain is not worth failing for.
  const optional = [403, 404];
  const [stored, lease] = await Promise.all([
    client.getOrUndefined<WireLedger>(objectPath(Resources.configMaps, LEDGER_NAME, namespace)),
    client.getOrUndefined<Stored<V1Lease>>(objectPath(Resources.leases, LEADER_LEASE, namespace)),
    each(Resources.nodes, (node) => state.nodeChanged(undefined, nodeView(node))),
    each(Resources.shadows, (shadow) => state.shadowChanged(undefined, shadowView(shadow)), { within: namespace }),
    each(Resources.pods, (pod: WirePod) => state.podChanged(undefined, podView(pod, namespace)), {
      fieldSelector: UNFINISHED_PODS,
    }),
    each(Resources.podDisruptionBudgets, (budget) => state.budgetChanged(undefined, budgetView(budget))),
    each(Resources.policies, (policy) => policies.push(policyView(policy))),
    each(Resources.volumeAttachments, (it) => state.attachmentChanged(undefined, attachmentView(it)), {
      tolerate: optional,
    }),
  ]);
  const ledger = stored ? ledgerView(stored) : EMPTY_LEDGER;
  const defaults = ledger.data.defaults ?? readControllerDefaults({});
  await Promise.all(
    defaults.hook_namespaces.map((within) =>
      each(Resources.jobs, (job) => state.jobChanged(undefined, jobView(job)), {
        within,
        labelSelector: Label.hook,
        tolerate: optional,
      }),
    ),
  );
  const operator = {
    leader: lease?.spec?.holderIdentity?.split('_')[0],
    upSince: Date.parse(lease?.spec?.acquireTime ?? '') || 0,
  };
  return { fleet: state.fleet(ledger, defaults, operator), policies };
}
