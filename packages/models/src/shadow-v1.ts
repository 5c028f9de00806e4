import { z } from 'zod';
import { Timestamp, Version } from './primitives.ts';

export const StateV1 = z.enum(['Idle', 'StagedUpdate', 'PerformedUpdate', 'RebootedIntoUpdate', 'MonitoringUpdate']);
export type StateV1 = z.infer<typeof StateV1>;

export const ShadowV1Spec = z.object({
  state: StateV1.describe('The state that the node is asked to be in.'),
  version: Version.nullable().optional().describe('The version that the node is asked to run.'),
  state_transition_timestamp: Timestamp.nullable().optional().describe('When `state` last changed.'),
});
export type ShadowV1Spec = z.infer<typeof ShadowV1Spec>;

/** All optional, as in v2, where the controller and the agent each fill in their part when they can. */
export const ShadowV1Status = z.object({
  current_state: StateV1.optional().describe('The state that the node is in.'),
  current_version: Version.optional().describe('The version that the host runs.'),
  target_version: Version.optional().describe('The version that the host would choose; the running one if none.'),
});
export type ShadowV1Status = z.infer<typeof ShadowV1Status>;
