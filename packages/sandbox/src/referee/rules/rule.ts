import type { AttemptFacts, Change, ShadowFacts, Violation } from '../facts.ts';
import type { World } from '../world.ts';

/** Sees each change in the order of its revision, with the world just after it. It may remember, but does no I/O. */
export type Rule = (change: Change, world: World) => Iterable<Violation>;

/** The node that a change is about. */
export function nodeOf(change: Change): string | undefined {
  if (change.kind === 'node') return (change.after ?? change.before)?.name;
  if (change.kind === 'pod' || change.kind === 'shadow') return (change.after ?? change.before)?.node;
  return undefined;
}

/** The attempt that this change begins. */
export function newAttempt(change: Change): (AttemptFacts & { node: string }) | undefined {
  if (change.kind !== 'shadow' || !change.after?.attempt) return undefined;
  const { attempt, node } = change.after;
  return attempt.id === change.before?.attempt?.id ? undefined : { ...attempt, node };
}

/** The permit that this change writes. */
export function newPermit(
  change: Change,
): (NonNullable<ShadowFacts['permit']> & { node: string; version: string | undefined }) | undefined {
  if (change.kind !== 'shadow' || !change.after?.permit) return undefined;
  const { permit, node, attempt } = change.after;
  const old = change.before?.permit;
  const isOld = old?.attempt === permit.attempt && old.bootId === permit.bootId;
  return isOld ? undefined : { ...permit, node, version: attempt?.version };
}

/** A person has taken over from the operator, or the node is no longer the operator's. */
export function isReleasedByHand(change: Change): boolean {
  if (change.kind === 'node') return !change.after?.labelled || change.after.departing;
  return change.kind === 'shadow' && change.after?.retry === true;
}
