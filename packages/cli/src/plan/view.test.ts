import { timestamp } from '@brupop/models/primitives';
import { expect, test } from '@jest/globals';
import { NOW, textOfView } from '../status/fixtures.ts';
import type { PlannedNode, PlannedPolicy } from './report.ts';
import { planView } from './view.ts';

const policy: PlannedPolicy = {
  name: 'default',
  nodes: 3,
  going: 1,
  maxUnavailable: 1,
  sharedBudget: true,
  secondsPerNode: 300,
  measured: false,
  expectedSeconds: 300,
  gates: 0,
};

function node(name: string, rest: Partial<PlannedNode>): PlannedNode {
  return {
    name,
    policy: 'default',
    version: '1.20.0',
    target: '1.21.0',
    reason: 'WaitingForSlot',
    class: 'waiting',
    pods: [],
    ...rest,
  };
}

const view = (nodes: PlannedNode[], planned: Partial<PlannedPolicy> = {}, all = false) =>
  textOfView(
    planView(
      { total: nodes.length + 1, upToDate: 1, nodes, policies: [{ ...policy, ...planned }] },
      { now: NOW, width: 80, all },
    ),
  );

test('a plan has the time, the order, the pods and the blockers', () => {
  const pods = [
    { name: 'shop/web-1', workload: 'ReplicaSet shop/web' },
    { name: 'shop/db-0', workload: 'StatefulSet shop/db', blockedBy: 'shop/db' },
  ];
  const blocked = node('node-2', { reason: 'NodeNotReady', class: 'blocked', message: 'The node is not Ready.' });
  expect(view([node('node-1', { position: 1, pods }), blocked])).toMatchInlineSnapshot(`
   "Of 3 nodes: 1 would go to 1.21.0, 1 held back, 1 up to date.

   POLICY   EXPECTED
   default  1 node, 1 at a time: about 5m (5m a node, a guess until one is
            measured).

   #  NODE    VERSION          PODS  STATUS
   1  node-1  1.20.0 → 1.21.0  2     WaitingForSlot
   -  node-2  1.20.0 → 1.21.0  0     NodeNotReady

     PODS  TO BE MOVED
        1  StatefulSet shop/db
           PodDisruptionBudget shop/db allows no disruption now.
        1  ReplicaSet shop/web

   NodeNotReady  node-2
     The node is not Ready.
     Next: Repair or delete the node.

   This is a preview; nothing was changed."
  `);
});

test('it says when the rollout will not fit the next window', () => {
  const window = { nextOpening: timestamp(NOW + 3_600_000), nextClosing: timestamp(NOW + 3_660_000) };
  expect(view([node('node-1', { position: 1 })], window).replace(/\s+/g, ' ')).toContain(
    'Starts 2027-01-02 13:00 UTC (in 1h). The window then shuts after 1m, so it needs more than one.',
  );
});

test('5,000 nodes are cut short unless --all is given', () => {
  const nodes = Array.from({ length: 5000 }, (_, index) =>
    node(`node-${index}`, { position: index + 1, pods: [{ name: 'a/b', workload: `ReplicaSet a/b-${index}` }] }),
  );
  expect(view(nodes).split('\n').length).toBeLessThan(40);
  expect(view(nodes)).toContain('and 4,985 more nodes');
  expect(view(nodes, {}, true)).toContain('node-4999');
});
