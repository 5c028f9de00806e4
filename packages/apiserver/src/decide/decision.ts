import type { ShadowStatus } from '@brupop/models/shadow';

/** All that an agent can change. */
export type AgentStatus = Pick<ShadowStatus, 'current_version' | 'target_version' | 'host' | 'claim'>;

export type Decision =
  /** Each field of `status` replaces the stored one whole, provided that the shadow is still as it was read. */
  { kind: 'write'; status: AgentStatus } | { kind: 'unchanged' } | { kind: 'refuse'; message: string };

export function refuse(message: string): Decision {
  return { kind: 'refuse', message };
}
