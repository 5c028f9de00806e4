import type { Phase } from '@brupop/models/attempt';
import type { Orders } from '@brupop/models/protocol';
import type { Shadow } from '@brupop/models/shadow';

const BEFORE_REBOOT: readonly Phase[] = ['Staging', 'Staged', 'Preparing', 'Draining'];

/** Each agent that comes back costs a handshake and a token review. */
const RECONNECTS_PER_SECOND = 160;
const MAX_SPREAD_SECONDS = 30;
/** An update under way waits for its agent, and few agents have one. */
const HASTE = 5;

/** The UID of the Node that a shadow stands for. */
export function nodeUidOf(shadow: Shadow): string | undefined {
  return shadow.metadata.ownerReferences?.find(({ kind }) => kind === 'Node')?.uid;
}

export function ordersOf(shadow: Shadow | undefined, fleetSize = 1): Orders {
  if (shadow === undefined) return {};
  const { current_version, target_version, host, claim, reason, message } = shadow.status ?? {};
  const { permit, attempt } = shadow.spec;
  const updating = attempt !== undefined && attempt.phase !== 'Ended';
  const stage = stageOrderOf(shadow);
  const spreadMs = 1000 * Math.min(Math.floor(fleetSize / RECONNECTS_PER_SECOND), MAX_SPREAD_SECONDS);
  return {
    shadow_uid: shadow.metadata.uid,
    ...(stage && { stage }),
    ...(reason === 'WaitingForWave' && { check: message }),
    ...(spreadMs > 0 && { spread_ms: updating ? spreadMs / HASTE : spreadMs }),
    ...(permit && { permit }),
    ...(claim && { claim }),
    ...(host && current_version && target_version ? { stored: { current_version, target_version, host } } : {}),
  };
}

function stageOrderOf({ spec: { attempt, permit }, status }: Shadow): Orders['stage'] {
  if (attempt === undefined) return undefined;
  // A host that fell back must not stage again in the moment before the controller notices.
  // Without a permit the attempt was found under way, and the host is to be left as it is: a reboot may be coming.
  const awaitsReboot =
    attempt.phase === 'Rebooting' && permit !== undefined && status?.host?.boot_id === attempt.boot_id;
  if (!awaitsReboot && !BEFORE_REBOOT.includes(attempt.phase)) return undefined;
  return { attempt: attempt.id, version: attempt.version, ignore_waves: attempt.ignore_waves ?? false };
}
