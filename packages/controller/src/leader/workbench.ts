import type { KubeClient } from '@brupop/kube/client';
import type { Term } from '@brupop/kube/election';
import type { Logger } from '@brupop/runtime/log';
import type { Announcer } from '../events/announcer.ts';
import type { Fleet } from '../fleet/fleet.ts';
import type { FleetWatch } from '../fleet/watch.ts';
import type { HistoryStore } from '../history/store.ts';

/** What the code that carries out a plan works with, for one term of leadership. */
export interface Workbench {
  client: KubeClient;
  log: Logger;
  namespace: string;
  term: Term;
  watch: FleetWatch;
  history: HistoryStore;
  announcer: Announcer;
  /** The planner's input as it is now; undefined while the view is broken. */
  fleet: () => Fleet | undefined;
}

/** The plan was made on a view that has turned out to be behind. That is routine: the next plan will know better. */
export class StaleError extends Error {
  override readonly name = 'StaleError';
}

/** For every request of the leader. It throws in a process that was frozen past its lease. */
export function asLeader({ term }: Workbench): { signal: AbortSignal } {
  if (!term.isValid()) throw new StaleError('this process no longer leads');
  return { signal: term.signal };
}
