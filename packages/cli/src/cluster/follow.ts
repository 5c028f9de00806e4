import { ledgerView } from '@brupop/controller/fleet/ledger-view';
import { policyView, shadowView } from '@brupop/controller/fleet/small-views';
import { type CacheOptions, WatchCache } from '@brupop/kube/cache';
import { collectionPath, Resources } from '@brupop/kube/paths';
import { Wakeup } from '@brupop/kube/wakeup';
import type { KubeObject } from '@brupop/kube/wire';
import { LEADER_LEASE, LEDGER_NAME } from '@brupop/models/names';
import { sleep } from '@brupop/runtime/clock';
import { silentLogger } from '@brupop/runtime/log';
import type { Connection } from './connect.ts';
import {
  type Lease,
  leaderOf,
  readLeader,
  readLedger,
  readPolicies,
  requireOperator,
  type Snapshot,
} from './snapshot.ts';

/** The times on the screen move, and a Lease runs out, with no event. */
const TICK_MS = 1000;
/** Gathers the several writes of one step into one frame. */
const GATHER_MS = 150;

/**
 * A snapshot now, after each change and each second, until `signal` aborts. It fails at once if the cluster cannot be
 * read at the start; after that it outlasts any outage.
 */
export async function* followSnapshots(connection: Connection, signal?: AbortSignal): AsyncGenerator<Snapshot> {
  const { client, namespace } = connection;
  // A cache would retry these failures in silence.
  const [storedPolicies] = await Promise.all([
    readPolicies(connection),
    client.get(collectionPath(Resources.shadows, namespace), { query: { limit: 1 } }),
    readLedger(connection),
    readLeader(connection),
  ]);

  const wakeup = new Wakeup();
  const logger = silentLogger();
  const cache = <Wire extends KubeObject, View>(
    source: Pick<CacheOptions<Wire, View>, 'resource' | 'namespace' | 'name' | 'trim'>,
  ): WatchCache<Wire, View> =>
    new WatchCache({ client, logger, onChange: wakeup.call, onHealth: wakeup.call, ...source });
  const shadows = cache({ resource: Resources.shadows, namespace, trim: shadowView });
  const policies = cache({ resource: Resources.policies, trim: policyView });
  const ledger = cache({ resource: Resources.configMaps, namespace, name: LEDGER_NAME, trim: ledgerView });
  const lease = cache({ resource: Resources.leases, namespace, name: LEADER_LEASE, trim: (stored: Lease) => stored });
  const caches = [shadows, ledger, lease, ...(storedPolicies ? [policies] : [])];

  const stop = new AbortController();
  const running = Promise.all(caches.map((each) => each.run(stop.signal)));
  try {
    while (!signal?.aborted && !caches.every((each) => each.synced)) await wakeup.sleep(TICK_MS, signal);
    for (let first = true; !signal?.aborted; first = false) {
      const snapshot: Snapshot = {
        shadows: [...shadows.values()],
        policies: [...policies.values()],
        ledger: ledger.get(LEDGER_NAME),
        leader: leaderOf(lease.get(LEADER_LEASE), Date.now()),
        disconnected: caches.some((each) => !each.health.unbroken) || undefined,
      };
      if (first) requireOperator(connection, snapshot);
      yield snapshot;
      await wakeup.sleep(TICK_MS, signal);
      await sleep(GATHER_MS, signal);
    }
  } finally {
    stop.abort();
    await running;
  }
}
