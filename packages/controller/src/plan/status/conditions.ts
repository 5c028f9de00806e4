import type { Condition } from '@brupop/models/primitives';

export type ConditionFacts = Omit<Condition, 'status' | 'lastTransitionTime'> & { holds: boolean };

/** The transition time moves only when the status does. */
export function conditionsFrom(
  facts: readonly ConditionFacts[],
  before: readonly Condition[] | undefined,
  now: string,
): Condition[] {
  return facts.map(({ type, holds, reason, message, observedGeneration }) => {
    const status = holds ? 'True' : 'False';
    const last = before?.find((condition) => condition.type === type);
    const lastTransitionTime = last?.status === status ? last.lastTransitionTime : now;
    return { type, status, reason, message, lastTransitionTime, observedGeneration };
  });
}
