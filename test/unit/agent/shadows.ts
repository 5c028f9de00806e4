import type { Shadow, ShadowSpec } from '@brupop/models/shadow';
import type { Host } from '@brupop/sandbox/host/host';

export const [OLD, NEW, NEWER] = ['1.20.0', '1.21.0', '1.22.0'];
export const RESEND_MS = 660_000;
const NODE_UID = 'node-uid';

export function newShadow(uid: string): Shadow {
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name: 'node-1', uid: NODE_UID }];
  return { metadata: { name: 'brs-node-1', uid, resourceVersion: '1', ownerReferences }, spec: { state: 'Idle' } };
}

export function stagingSpec(host: Host, version = NEW, { id = 'a1', ignoreWaves = false } = {}): ShadowSpec {
  const attempt = {
    id,
    number: 1,
    phase: 'Staging',
    version,
    from_version: host.version,
    boot_id: host.bootId,
    policy: 'default',
    purpose: 'Update',
    ignore_waves: ignoreWaves,
    times: { started: '2027-01-02T00:00:00Z' },
    failures: 0,
  } as const;
  return { state: 'StagedAndPerformedUpdate', version, attempt };
}

export function permittedSpec(staging: ShadowSpec, bootId: string): ShadowSpec {
  const attempt = { ...staging.attempt!, phase: 'Rebooting' } as const;
  const permit = { attempt: attempt.id, node_uid: NODE_UID, boot_id: bootId, resend_after_ms: RESEND_MS };
  return { ...staging, state: 'RebootedIntoUpdate', attempt, permit };
}
