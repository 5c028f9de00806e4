import type { Violation } from '../facts.ts';
import type { World } from '../world.ts';

/** Promises 4 and 7, which a moving cluster may break for a moment and a settled one may not. */
export function* unfinishedBusiness(world: World): Iterable<Violation> {
  const slotHolders = new Set(world.ledger?.slotHolders);
  const isRolloutOver = [...world.shadows.values()].every(({ reason }) => reason === 'UpToDate');
  const hostsChoose = ![...world.policies.values()].some(({ choosesVersion }) => choosesVersion);

  for (const { name, labelled, recorded, marks } of world.nodes.values()) {
    // Shields and the taint belong to the rollout; the other marks belong to a slot.
    const left = recorded.filter(
      (mark) =>
        marks.includes(mark) &&
        (isRolloutOver || (!slotHolders.has(name) && (!labelled || mark === 'cordon' || mark === 'loadBalancer'))),
    );
    if (left.length > 0) yield { promise: 4, message: `The operator left marks on ${name}: ${left.join(', ')}.` };

    const shadow = world.shadows.get(name);
    if (labelled && (!shadow?.reason || (shadow.reason === 'UpToDate' && shadow.outdated && hostsChoose))) {
      yield { promise: 7, message: `${name} does not say why it is not up to date.` };
    }
  }
}
