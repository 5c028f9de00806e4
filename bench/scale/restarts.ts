import { sleep } from '@brupop/runtime/clock';
import { measured, type Measurement, medianOf, timeMs } from '../measurement.ts';
import type { Fleet, Server } from './fleet.ts';
import { sumOf } from './http.ts';

export const WATCHES = { controller: "Controllers' watches", apiserver: "Apiservers' watches" };

/** Everybody's. A median, since each watch is closed for a moment when it is renewed. */
function openWatches(fleet: Fleet): Promise<number> {
  return medianOf(5, async () => {
    await sleep(300);
    return sumOf(await fleet.kubernetesMetrics(), 'apiserver_longrunning_requests', { verb: 'WATCH' });
  });
}

/** Ends all replicas at once, which also shows how many watches were theirs, and times the way back to `isBack`. */
async function restart(
  fleet: Fleet,
  program: Server,
  signal: NodeJS.Signals,
  isBack: () => Promise<boolean>,
): Promise<{ watches: Measurement; seconds: number }> {
  const before = await openWatches(fleet);
  const release = await fleet.takeDown(program, signal);
  const watches = measured(WATCHES[program], before - (await openWatches(fleet)), '');
  release();
  return {
    watches,
    seconds:
      (await timeMs(() => fleet.until(`the ${program} to be back`, isBack, Math.max(100, fleet.size / 20)))) / 1000,
  };
}

/** The gauges appear with the leader's first plan. SIGTERM, so that no wait for the old Lease is counted. */
export async function restartControllers(fleet: Fleet): Promise<Measurement[]> {
  const hasDecided = async (): Promise<boolean> =>
    (await fleet.metric('controller', 'brupop_hosts_state')) === fleet.size;
  const { watches, seconds } = await restart(fleet, 'controller', 'SIGTERM', hasDecided);
  return [watches, measured('Controller from start to first decision', seconds, 's', 10)];
}

export async function restartApiservers(fleet: Fleet): Promise<Measurement[]> {
  const allConnected = async (): Promise<boolean> =>
    (await fleet.metric('apiserver', 'brupop_apiserver_streams')) >= fleet.size;
  const { watches, seconds } = await restart(fleet, 'apiserver', 'SIGKILL', allConnected);
  return [watches, measured('All agents reconnected after every apiserver was killed', seconds, 's', 60)];
}
