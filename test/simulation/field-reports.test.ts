import { expect, test } from '@jest/globals';
import { play } from './history.ts';
import { type EventPlan, MINUTE, NEW, type NodePlan, OLD, type Scenario } from './scenario.ts';
import { World } from './world.ts';

const NODE: NodePlan = {
  ...{ pool: 'a', zone: 'east', lateWave: undefined, foreignMarks: undefined },
  ...{ downloadMs: 20, shutdownMs: 2000, rebootMs: 10_000 },
};

function fleetOf(nodes: number, more: Partial<Scenario>): Scenario {
  return {
    ...{ seed: 1, nodes: Array.from({ length: nodes }, () => NODE), workloads: [], daemonSet: false, maxConcurrent: 1 },
    ...{ releaseFault: undefined, policies: [], laterPolicy: {}, events: [], ...more },
  };
}

test.each([1, 2, 3])(
  'SUC#77: 50 nodes keep to a budget of 2 while watches lag and leaders change (seed %d)',
  (seed) => {
    const event = (more: Pick<EventPlan, 'kind' | 'mishap' | 'variant'>): EventPlan => ({
      ...{ afterWrites: 20 + seed, node: undefined, ms: 20_000, ...more },
    });
    // In turn the shadows, the Nodes and the ledger lag, and the leader dies, or is deposed with a write in hand.
    const events = Array.from({ length: 18 }, (_, round) => [
      event({ kind: 'controller-view-lags', mishap: 'lose-reply', variant: round % 3 }),
      event({ kind: 'controller-mishap', mishap: round % 2 ? 'crash-after' : 'freeze-before', variant: round + seed }),
    ]).flat();
    // The referee counts the disrupted nodes at each cordon and each reboot.
    expect(play(fleetOf(50, { seed, maxConcurrent: 2, events }))).toMatchObject({ reboots: 50, halts: 0 });
  },
);

test('brupop#45: each drain brings in another outdated node, and the rollout ends all the same', () => {
  const world = new World(fleetOf(3, { policies: [{ name: 'default', spec: { minNodeAge: '1h' } }] }));
  const { cluster, timeline } = world.stage;
  cluster.watchers.add((change) => {
    if (change.kind === 'node' && change.after?.unschedulable && !change.before?.unschedulable) {
      timeline.after(1000, () => world.addMachine(NODE));
    }
  });
  timeline.run(50 * MINUTE);

  expect(world.living.map(({ host, shadow }) => [host.version, shadow?.status?.reason])).toEqual([
    ...Array<string[]>(3).fill([NEW, 'UpToDate']),
    ...Array<string[]>(3).fill([OLD, 'NodeTooNew']),
  ]);
  expect(cluster.ledger.data.slots).toEqual({});
});
