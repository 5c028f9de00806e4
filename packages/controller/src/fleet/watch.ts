import { EventEmitter } from 'node:events';
import { type CacheOptions, WatchCache } from '@brupop/kube/cache';
import type { KubeClient } from '@brupop/kube/client';
import { Resources } from '@brupop/kube/paths';
import type { KubeObject, Stored } from '@brupop/kube/wire';
import type { ControllerDefaults } from '@brupop/models/ledger';
import { Label, LEDGER_NAME, POLICY_CRD, SHADOW_CRD } from '@brupop/models/names';
import type { Policy } from '@brupop/models/policy';
import type { Shadow } from '@brupop/models/shadow';
import type { Logger } from '@brupop/runtime/log';
import type { V1Job } from '@kubernetes/client-node';
import { sameWhenStored } from '../plan/same.ts';
import type { JobView, LedgerView, NodeView, PodView } from './fleet.ts';
import { ledgerView, type WireLedger } from './ledger-view.ts';
import { nodeView, type WireNode } from './node-view.ts';
import { podView, UNFINISHED_PODS, type WirePod } from './pod-view.ts';
import {
  attachmentView,
  budgetView,
  crdRevision,
  explainOutdatedCrd,
  jobView,
  policyView,
  shadowView,
} from './small-views.ts';
import { FleetState } from './state.ts';

interface FleetEvents {
  /** `background` is for what changes all day in a busy cluster, whether or not we have anything to do. */
  change: [background: boolean];
  shadowGone: [shadow: Shadow];
}

export interface FleetWatchOptions {
  client: KubeClient;
  logger: Logger;
  namespace: string;
  defaults: ControllerDefaults;
  beforeNextPage?: () => Promise<void>;
}

type AnyCache = Pick<WatchCache<KubeObject, unknown>, 'run' | 'health' | 'synced'>;

/** A kubelet's heartbeat changes nothing that the planner reads. */
function differs<View extends { resourceVersion: string }>(
  previous: View | undefined,
  next: View | undefined,
): boolean {
  return !previous || !next || !sameWhenStored({ ...previous, resourceVersion: next.resourceVersion }, next);
}

/** The fleet, kept current by a number of watches that does not depend on its size. A standby keeps one warm, too. */
export class FleetWatch extends EventEmitter<FleetEvents> {
  readonly state = new FleetState();
  readonly nodes: WatchCache<WireNode, NodeView>;
  readonly shadows: WatchCache<Shadow, Shadow>;
  readonly pods: WatchCache<WirePod, PodView>;
  readonly policies: WatchCache<Policy, Policy>;
  readonly ledger: WatchCache<WireLedger, LedgerView>;
  /** By namespace. */
  readonly jobs: Map<string, WatchCache<Stored<V1Job>, JobView>>;
  readonly #crds: Map<string, WatchCache<KubeObject, { revision: number }>>;
  readonly #essential: AnyCache[];

  constructor({ namespace, defaults, ...shared }: FleetWatchOptions) {
    super();
    const { state } = this;
    const changed = (): void => void this.emit('change', false);
    const stirred = (differing = true): void => {
      if (differing) this.emit('change', true);
    };
    const cache = <Wire extends KubeObject, View>(
      options: Omit<CacheOptions<Wire, View>, 'client' | 'logger'>,
    ): WatchCache<Wire, View> => new WatchCache({ ...shared, onChange: changed, onHealth: changed, ...options });

    this.nodes = cache({
      resource: Resources.nodes,
      trim: nodeView,
      onLastState: (node) => state.nodeDeparted(nodeView(node)),
      onChange: (previous, next) => {
        state.nodeChanged(previous, next);
        if (differs(previous, next)) changed();
      },
    });
    this.shadows = cache({
      resource: Resources.shadows,
      namespace,
      trim: shadowView,
      onChange: (previous, next) => {
        state.shadowChanged(previous, next);
        if (previous && !next) this.emit('shadowGone', previous);
        changed();
      },
    });
    this.pods = cache({
      resource: Resources.pods,
      fieldSelector: UNFINISHED_PODS,
      trim: (pod: WirePod) => podView(pod, namespace),
      onChange: (previous, next) => {
        state.podChanged(previous, next);
        stirred(differs(previous, next));
      },
    });
    const budgets = cache({
      resource: Resources.podDisruptionBudgets,
      trim: budgetView,
      onChange: (previous, next) => {
        state.budgetChanged(previous, next);
        stirred();
      },
    });
    const attachments = cache({
      resource: Resources.volumeAttachments,
      trim: attachmentView,
      onChange: (previous, next) => {
        state.attachmentChanged(previous, next);
        stirred(differs(previous, next));
      },
    });
    const jobsIn = (within: string): WatchCache<Stored<V1Job>, JobView> =>
      cache({
        resource: Resources.jobs,
        namespace: within,
        labelSelector: Label.hook,
        trim: jobView,
        onChange: (previous, next) => {
          state.jobChanged(previous, next);
          changed();
        },
      });
    this.jobs = new Map(defaults.hook_namespaces.map((within) => [within, jobsIn(within)]));
    this.policies = cache({ resource: Resources.policies, trim: policyView });
    this.ledger = cache({ resource: Resources.configMaps, namespace, name: LEDGER_NAME, trim: ledgerView });
    const trimCrd = (crd: KubeObject): { revision: number } => ({ revision: crdRevision(crd) });
    this.#crds = new Map(
      [SHADOW_CRD, POLICY_CRD].map((name) => [name, cache({ resource: Resources.crds, name, trim: trimCrd })]),
    );
    this.#essential = [
      this.nodes,
      this.shadows,
      this.pods,
      budgets,
      attachments,
      this.policies,
      this.ledger,
      ...this.#crds.values(),
    ];
  }

  /** Resolves once `signal` aborts. */
  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([...this.#essential, ...this.jobs.values()].map((cache) => cache.run(signal)));
  }

  get synced(): boolean {
    return this.#essential.every((cache) => cache.synced);
  }

  /** Since when every watch has been following the API server; undefined while one is not. */
  get unbrokenSince(): number | undefined {
    const healths = this.#essential.map((cache) => cache.health);
    return healths.every(({ unbroken }) => unbroken) ? Math.max(...healths.map(({ since }) => since)) : undefined;
  }

  get crdsOutdated(): string | undefined {
    const known = [...this.#crds].filter(([, cache]) => cache.synced);
    return known.map(([name, cache]) => explainOutdatedCrd(name, cache.get(name)?.revision)).find(Boolean);
  }
}
