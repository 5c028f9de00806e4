import { Resources } from '@brupop/kube/paths';
import type { KubeObject } from '@brupop/kube/wire';
import { LEADER_LEASE, podOfHolder } from '@brupop/models/names';
import { follow } from '@brupop/sandbox/follow';
import { programOf } from '@brupop/sandbox/kubelet/objects';
import { type Arena, PATIENCE_MS } from './arena.ts';

const TRIES = 5;

/** The longest time, in seconds, from a SIGTERM to the leader until the standby holds the Lease. */
export async function slowestHandOver({ sandbox, observer }: Arena): Promise<number> {
  let leader = { pod: '', since: 0 };
  await follow<KubeObject & { spec?: { holderIdentity?: string } }>(sandbox.connection, {
    ...{ resource: Resources.leases, namespace: sandbox.namespace, name: LEADER_LEASE },
    onChange: ({ spec }) => {
      const pod = podOfHolder(spec?.holderIdentity);
      if (pod && pod !== leader.pod) leader = { pod, since: Date.now() };
    },
    onDelete: () => undefined,
  });

  const times: number[] = [];
  let stopped: number | undefined;
  const readyControllers = (): number =>
    [...sandbox.kubelets.pods.values()].filter(
      ({ pod, state, container }) => programOf(pod) === 'controller' && state.ready && container?.pid !== stopped,
    ).length;
  while (times.length < TRIES) {
    await observer.until('a leader and a standby', () => readyControllers() === 2 && leader.pod !== '', PATIENCE_MS);
    const [{ pod }, start] = [leader, Date.now()];
    stopped = sandbox.pidOf(pod);
    if (stopped === undefined) throw new Error(`The leader ${pod} is not running.`);
    process.kill(stopped, 'SIGTERM');
    await observer.until('the hand-over', () => leader.pod !== pod, PATIENCE_MS);
    times.push((leader.since - start) / 1000);
  }
  return Math.max(...times);
}
