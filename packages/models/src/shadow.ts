import * as z from 'zod';
import { Attempt } from './attempt.ts';
import { Claim, Permit, StoredHostFacts } from './host.ts';
import { Condition, type Metadata, Timestamp, Version } from './primitives.ts';

export const SHADOW_KIND = 'BottlerocketShadow';

export const State = z.enum([
  'Idle',
  'StagedAndPerformedUpdate',
  'RebootedIntoUpdate',
  'MonitoringUpdate',
  'ErrorReset',
]);
export type State = z.infer<typeof State>;

/** With one owner for the whole object, a shadow's managed fields are a third as long, and each write costs less. */
const ATOMIC = { 'x-kubernetes-map-type': 'atomic' };

/** Written by the controller alone. */
export const ShadowSpec = z.object({
  state: State.describe('The state that the node is asked to be in.'),
  version: Version.nullable().optional().describe('The version that the node is asked to run.'),
  state_transition_timestamp: Timestamp.nullable().optional().describe('When `state` last changed.'),
  previous_version: Version.optional().describe('The version that ran before the last update; a rollback goes there.'),
  attempt: Attempt.optional().meta(ATOMIC).describe('The attempt under way, or else the last one.'),
  permit: Permit.optional().meta(ATOMIC).describe('Leave to reboot once. The agent has to claim it first.'),
});
export type ShadowSpec = z.infer<typeof ShadowSpec>;

/** Written by the controller. */
export const ControllerStatus = z.object({
  current_state: State.optional().describe('The state that the node is in.'),
  crash_count: z.int().min(0).optional().describe('Failed attempts since the last success or retry.'),
  state_transition_failure_timestamp: Timestamp.nullable().optional().describe('When the last of them failed.'),
  policy: z.string().optional().describe('The policy that the node follows.'),
  reason: z.string().optional().describe('What the node is doing or waiting for, in one word.'),
  message: z.string().optional().describe('The reason in a sentence.'),
  conditions: z.array(Condition).optional().describe('UpToDate and Progressing.'),
});
export type ControllerStatus = z.infer<typeof ControllerStatus>;

/** The rest is written by the apiserver, for the agent. */
export const ShadowStatus = ControllerStatus.extend({
  current_version: Version.optional().describe('The version that the host runs.'),
  target_version: Version.optional().describe('The version that the host would choose; the running one if none.'),
  host: StoredHostFacts.optional().meta(ATOMIC).describe('What the agent last said of the host.'),
  claim: Claim.optional().meta(ATOMIC).describe("The agent's last claim on a permit."),
});
export type ShadowStatus = z.infer<typeof ShadowStatus>;

export interface Shadow {
  metadata: Metadata;
  spec: ShadowSpec;
  status?: ShadowStatus | null;
}
