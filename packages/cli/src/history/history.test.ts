import { timestamp } from '@brupop/models/primitives';
import type { AttemptRecord } from '@brupop/models/record';
import { expect, test } from '@jest/globals';
import { NOW, textOfView } from '../status/fixtures.ts';
import { historyCsv } from './csv.ts';
import { fleetHistoryView, nodeHistoryView } from './view.ts';

const at = (seconds: number) => timestamp(NOW + seconds * 1000);
const succeeded: AttemptRecord = {
  format: 1,
  id: 'a1',
  node: 'ip-192-168-101-123.us-west-2.compute.internal',
  from_version: '1.20.0',
  to_version: '1.21.0',
  policy: 'default',
  purpose: 'Update',
  outcome: 'Succeeded',
  times: {
    started: at(0),
    staged: at(30),
    slot: at(3630),
    cordoned: at(3630),
    permitted: at(3690),
    returned: at(3780),
    ended: at(3810),
  },
};
const failed: AttemptRecord = {
  ...succeeded,
  node: 'node-2',
  outcome: 'Failed',
  cause: 'StageFailed',
  message: '=the disk is full',
  times: { started: at(4000), ended: at(4010) },
};

test('the fleet has a line for each attempt, within 80 columns', () => {
  expect(textOfView(fleetHistoryView([succeeded, failed], 30, 80))).toMatchInlineSnapshot(`
   "ENDED  NODE                VERSION          OUTCOME    TOOK   TIMELINE
   2027-01-02 UTC
   13:03  ip-192-168-101-123  1.20.0 → 1.21.0  Succeeded  3m30s  ░░·▒▒▒▒██████▓▓
   13:06  node-2              1.20.0 → 1.21.0  Failed     10s    ░
          StageFailed: =the disk is full

   ░ stage   · queue   ▒ drain   █ reboot   ▓ health
   2 attempts: 1 succeeded, 1 failed."
  `);
});

test('one node has a line for each phase, and a long queue does not squash the rest', () => {
  expect(textOfView(nodeHistoryView([succeeded], 30, 80))).toMatchInlineSnapshot(`
   "2027-01-02 12:00 UTC  1.20.0 → 1.21.0  Succeeded
     Update under policy default
     stage      30s  ░░░░░
     queue       1h       ·
     drain       1m        ▒▒▒▒▒▒▒▒▒▒
     reboot   1m30s                  ███████████████
     health     30s                                 ▓▓▓▓▓

   1 attempt: 1 succeeded."
  `);
});

test('a limit keeps the latest, and says so', () => {
  const text = textOfView(fleetHistoryView([succeeded, failed], 1, 80));
  expect(text).not.toContain('ip-192');
  expect(text).toContain('2 attempts: 1 succeeded, 1 failed. These are the last 1');
});

test('CSV has a column for each phase', () => {
  expect(historyCsv([failed]).split('\n')).toEqual([
    'started,ended,node,provider_id,from_version,to_version,policy,purpose,outcome,cause,message,id,stage_seconds,queue_seconds,prepare_seconds,drain_seconds,reboot_seconds,health_seconds',
    `${at(4000)},${at(4010)},node-2,,1.20.0,1.21.0,default,Update,Failed,StageFailed,'=the disk is full,a1,10,,,,,`,
    '',
  ]);
});
