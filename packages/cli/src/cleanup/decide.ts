import type { NodeView } from '@brupop/controller/fleet/fleet';
import { marksPatch } from '@brupop/controller/plan/marks';
import type { NodePatch } from '@brupop/controller/plan/types';
import type { HostSettings } from '@brupop/models/host';
import { Annotation } from '@brupop/models/names';
import type { Shadow } from '@brupop/models/shadow';

export interface NodeCleanup {
  /** To be done first, on condition that the shadow is as read: until then the agent may claim it. */
  withdrawPermit: boolean;
  patch?: NodePatch;
  /** The marks stay, because pods placed on the node now could be cut off by a reboot. */
  rebootPending: boolean;
  /** The next reboot, whoever asks for it, starts another version. */
  armed: boolean;
  /** The host's own settings, if the agent has yet to put them back. */
  settingsToRestore?: HostSettings;
}

function rebootMayLand({ bootId }: NodeView, { spec: { attempt }, status }: Shadow): boolean {
  const { claim, host } = status ?? {};
  const claimed = claim?.boot_id === bootId && claim.stage !== 'Released';
  const claiming = host?.boot_id === bootId && host.claiming !== undefined;
  // Such an attempt may have sent its reboot with no claim on record.
  const held = attempt?.boot_id === bootId && attempt.inherited !== undefined && attempt.hold === 'Reboot';
  return claimed || claiming || held;
}

export function decideCleanup(node: NodeView, shadow: Shadow | undefined, force: boolean): NodeCleanup {
  const host = shadow?.status?.host;
  const rebooting = shadow !== undefined && rebootMayLand(node, shadow);
  return {
    withdrawPermit: shadow?.spec.permit !== undefined && !rebooting,
    patch: rebooting && !force ? undefined : marksPatch(node, {}),
    rebootPending: rebooting && !force,
    armed: !rebooting && host?.boot_id === node.bootId && host.armed === true,
    settingsToRestore: host?.settings_changed ? host.settings : undefined,
  };
}

/** What a patch lifts, in words. */
export function liftedBy({ metadata, spec }: NodePatch): string[] {
  const lifted = [
    spec?.unschedulable === null && 'cordon',
    metadata.labels && 'load-balancer label',
    Object.keys(metadata.annotations).some((key) => key !== Annotation.marks) && 'autoscaler shields',
    spec?.taints && 'taint',
  ].filter((mark) => typeof mark === 'string');
  return lifted.length > 0 ? lifted : ['record of marks'];
}
