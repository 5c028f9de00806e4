import type { Condition } from '@brupop/models/primitives';

export type ConditionFacts = Omit<Condition, 'status' | 'lastTransitionTime'> & { holds: boolean };

/** The transition time moves only when the status does. */
export function conditionsFrom(
  facts: readonly ConditionFacts[],
  before: readonly Condition[] | undefined,
  now: string,
): Condition[] {
  return facts.map(({ holds, ...rest }) => {
    const status = holds ? 'True' : 'False';
    const last = before?.find(({ type }) => type === rest.type);
    return { ...rest, status, lastTransitionTime: last?.status === status ? last.lastTransitionTime : now };
  });
}
