import { timestamp } from '@brupop/models/primitives';
import type { ClaimRequest } from '@brupop/models/protocol';
import type { Shadow } from '@brupop/models/shadow';
import { type Decision, refuse } from './decision.ts';
import { nodeUidOf } from './orders.ts';

/** A claim only moves forward: from Claimed to either RebootRequested or Released. */
export function decideClaim(shadow: Shadow, request: ClaimRequest, now: number): Decision {
  const stored = shadow.status?.claim;
  const claim = stored?.attempt === request.attempt ? stored : undefined;
  const write: Decision = { kind: 'write', status: { claim: { ...request, time: timestamp(now) } } };
  if (claim !== undefined && claim.boot_id !== request.boot_id)
    return refuse('the attempt was claimed in another boot');

  if (request.stage === 'Released') {
    if (claim === undefined) return refuse('the attempt has no claim to release');
    if (claim.stage === 'RebootRequested') return refuse('a reboot may have been sent, so the claim stays');
    return claim.stage === 'Released' ? { kind: 'unchanged' } : write;
  }

  if (!isPermitted(shadow, request)) return refuse('there is no permit for this attempt, Node and boot');
  if (claim?.stage === 'Released') return refuse('the claim of this attempt was released');
  if (request.stage === 'Claimed') return claim === undefined ? write : { kind: 'unchanged' };
  return claim === undefined ? refuse('the permit has to be claimed first') : write;
}

function isPermitted(shadow: Shadow, { attempt, boot_id }: ClaimRequest): boolean {
  const { permit } = shadow.spec;
  return permit?.attempt === attempt && permit.boot_id === boot_id && permit.node_uid === nodeUidOf(shadow);
}
