import type { KubeClient } from '@brupop/kube/client';
import { hasCode } from '@brupop/kube/errors';
import { collectionPath, objectPath, type Resource, Resources } from '@brupop/kube/paths';
import type { Stored } from '@brupop/kube/wire';
import { LEADER_LEASE, LEDGER_NAME, Label, podOfHolder } from '@brupop/models/names';
import type { Policy } from '@brupop/models/policy';
import type { V1Lease } from '@kubernetes/client-node';
import { readControllerDefaults } from '../policy/defaults.ts';
import type { Fleet } from './fleet.ts';
import { EMPTY_LEDGER, ledgerView, type WireLedger } from './ledger-view.ts';
import { nodeView } from './node-view.ts';
import { podView, UNFINISHED_PODS, type WirePod } from './pod-view.ts';
import { attachmentView, budgetView, jobView, policyView, shadowView } from './small-views.ts';
import { FleetState } from './state.ts';

interface Scope {
  within?: string;
  /** Status codes that read as an empty list. */
  tolerate?: number[];
  fieldSelector?: string;
  labelSelector?: string;
}

/** The planner's input, listed once. It works where the operator is not installed: what is missing reads as empty. */
export async function readFleet(client: KubeClient, namespace: string): Promise<{ fleet: Fleet; policies: Policy[] }> {
  const state = new FleetState();
  const policies: Policy[] = [];

  async function each<View>(
    resource: Resource,
    view: (object: never) => View,
    add: (previous: undefined, next: View) => unknown,
    { within, tolerate = [404], ...selectors }: Scope = {},
  ): Promise<void> {
    try {
      for await (const page of client.pages<never>(collectionPath(resource, within), selectors)) {
        for (const next of page.items.map(view)) add(undefined, next);
      }
    } catch (error) {
      if (!hasCode(error, ...tolerate)) throw error;
    }
  }

  // What only matters in the middle of a drain is not worth failing for.
  const optional = [403, 404];
  const [stored, lease] = await Promise.all([
    client.getOrUndefined<WireLedger>(objectPath(Resources.configMaps, LEDGER_NAME, namespace)),
    client.getOrUndefined<Stored<V1Lease>>(objectPath(Resources.leases, LEADER_LEASE, namespace)),
    each(Resources.nodes, nodeView, state.nodeChanged.bind(state)),
    each(Resources.shadows, shadowView, state.shadowChanged.bind(state), { within: namespace }),
    each(Resources.pods, (pod: WirePod) => podView(pod, namespace), state.podChanged.bind(state), {
      fieldSelector: UNFINISHED_PODS,
    }),
    each(Resources.podDisruptionBudgets, budgetView, state.budgetChanged.bind(state)),
    each(Resources.policies, policyView, (_, policy) => policies.push(policy)),
    each(Resources.volumeAttachments, attachmentView, state.attachmentChanged.bind(state), { tolerate: optional }),
  ]);
  const ledger = stored ? ledgerView(stored) : EMPTY_LEDGER;
  const defaults = ledger.data.defaults ?? readControllerDefaults({});
  await Promise.all(
    defaults.hook_namespaces.map((within) =>
      each(Resources.jobs, jobView, state.jobChanged.bind(state), {
        within,
        labelSelector: Label.hook,
        tolerate: optional,
      }),
    ),
  );
  const operator = {
    leader: podOfHolder(lease?.spec?.holderIdentity),
    upSince: Date.parse(lease?.spec?.acquireTime ?? '') || 0,
  };
  return { fleet: state.fleet(ledger, defaults, operator), policies };
}
