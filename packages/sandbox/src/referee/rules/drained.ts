import type { World } from '../world.ts';
import { isReleasedByHand, newAttempt, newPermit, nodeOf, type Rule } from './rule.ts';

/** Why the node may not reboot now. */
function obstacle(world: World, node: string, attemptBegan: number): string | undefined {
  if (!world.nodes.get(node)?.marks.includes('cordon')) return 'it was not cordoned';
  const pod = world.podsOn(node).find((pod) => !pod.mayStay && !(pod.toleratesCordon && pod.arrived > attemptBegan));
  return pod && `it ran ${pod.name}`;
}

/** Promise 1. Any moment of the attempt will do, since others may undo a drain just after the operator has looked. */
export function permitFollowsDrain(): Rule {
  const undrained = new Map<string, number>();
  return function* (change, world) {
    const node = nodeOf(change);
    if (node === undefined) return;
    if (newAttempt(change)) undrained.set(node, change.revision);
    const began = undrained.get(node);
    if (began === undefined) return;
    const why = world.blind ? undefined : obstacle(world, node, began);
    if (!why) undrained.delete(node);
    else if (newPermit(change)) yield { promise: 1, message: `${node} was permitted to reboot while ${why}.` };
  };
}

/** Promise 1. A reboot can land minutes after it was asked for, so the cordon stays until the Node shows a new boot. */
export function cordonOutlastsReboot(): Rule {
  const permitted = new Map<string, { bootId: string; uncordoned: boolean }>();
  return function* (change, world) {
    const node = nodeOf(change) ?? '';
    const permit = newPermit(change);
    if (permit) permitted.set(node, { bootId: permit.bootId, uncordoned: false });
    if (world.blind || isReleasedByHand(change)) permitted.delete(node);
    const open = permitted.get(node);
    if (!open || change.kind !== 'node' || !change.after) return;

    if (change.after.bootId === open.bootId) {
      const lifted = change.before?.marks.includes('cordon') === true && !change.after.marks.includes('cordon');
      open.uncordoned ||= lifted && world.operatorWrote(change.revision, 'unschedulable');
      return;
    }
    permitted.delete(node);
    if (open.uncordoned && world.hosts.boot(open.bootId)?.rebootAsked !== undefined) {
      yield { promise: 1, message: `${node} was rebooted by its agent, yet the operator had uncordoned it.` };
    }
  };
}
