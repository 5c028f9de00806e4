import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Arena } from '../chaos/arena.ts';
import { crash, frozenAgent, frozenLeader } from '../chaos/faults.ts';
import { planFaults, type Recording, recordPoints } from '../chaos/plan.ts';
import { injectFaults } from '../chaos/run.ts';
import { type Cluster, useCluster } from '../support/cluster.ts';

const SEED = 1;
const SEEDED_FAULTS = 20;

const cluster: Cluster = useCluster(() => arena.options(3));
const arena = new Arena(cluster);
let recording: Recording;

beforeAll(async () => {
  await arena.prepare();
  recording = await recordPoints(arena, [false], 1);
});
afterAll(() => arena.proxy.close());

test('the crash points of a healthy update include each step that matters', () => {
  expect([...recording.keys()]).toEqual(
    expect.arrayContaining([
      'agent POST /actions/prepare-update',
      'controller PATCH configmaps ledger slot',
      'controller PATCH nodes cordon',
      'controller POST pods/eviction',
      'controller PATCH bottlerocketshadows Rebooting permit',
      'agent PUT /agent/v1/claim Claimed',
      'apiserver PATCH bottlerocketshadows/status RebootRequested',
      'agent POST /actions/reboot',
      'controller PATCH nodes uncordon',
    ]),
  );
});

test(`rollouts converge and keep every promise under a share of the faults (seed ${SEED})`, async () => {
  const at = (point: string) => ({ point, pinned: false, skip: 0 });
  const worst = [
    frozenLeader(2000, at('controller PATCH nodes cordon')),
    frozenAgent('freeze-before', 2000, at('agent POST /actions/reboot')),
    crash('kill-after', at('controller PATCH bottlerocketshadows Rebooting permit')),
    crash('lose-reply', at('agent PUT /agent/v1/claim Claimed')),
  ];
  const plan = [...worst, ...planFaults(recording, SEEDED_FAULTS, SEED)];
  const { failures, injected } = await injectFaults(arena, plan, { perRollout: 12, tries: 2 });
  expect(failures).toEqual([]);
  // Whether the others' points come again can depend on timing. `npm run chaos` insists on all of them.
  expect(injected).toEqual(expect.arrayContaining(worst));
  expect(injected.length).toBeGreaterThan(plan.length / 2);
}, 400_000);
