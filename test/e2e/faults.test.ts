import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Arena } from '../chaos/arena.ts';
import { planFaults, type Recording, recordPoints } from '../chaos/plan.ts';
import { injectFaults } from '../chaos/run.ts';
import { type Cluster, useCluster } from '../support/cluster.ts';

const SEED = 1;
const FAULTS = 24;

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
  const { failure, injected } = await injectFaults(arena, planFaults(recording, FAULTS, SEED), {
    perRollout: 12,
    tries: 2,
  });
  expect(failure).toBeUndefined();
  // Whether a point comes again can depend on timing. `npm run chaos` insists on all of them.
  expect(injected.length).toBeGreaterThan(FAULTS / 2);
}, 400_000);
