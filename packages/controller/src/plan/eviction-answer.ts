import type { EvictionAnswer } from '../fleet/fleet.ts';
import type { Eviction } from './types.ts';

export type EvictionReply = Pick<EvictionAnswer, 'result' | 'message'> & { retryAfterMs?: number };

/** The first wait and the longest. A change of budget is noticed by watch, so these are only for what no watch shows. */
const WAITS_MS = { accepted: [10_000, 30_000], budget: [5_000, 30_000], error: [200, 30_000] } as const;

/** `jitter` is from 0 to 1. */
export function answerOf(
  { pod, budget, late }: Eviction,
  attempt: string,
  { result, message, retryAfterMs = 0 }: EvictionReply,
  previous: EvictionAnswer | undefined,
  now: number,
  jitter: number,
): EvictionAnswer {
  const tries = previous?.attempt === attempt ? previous.tries + 1 : 1;
  const [first, longest] = WAITS_MS[result];
  const wait = Math.min(longest, first * 2 ** (tries - 1)) * (0.5 + jitter / 2);
  const retryAt = now + Math.max(wait, retryAfterMs);
  return {
    at: now,
    result,
    message,
    tries,
    retryAt,
    budgetVersion: budget?.resourceVersion,
    attempt,
    owner: pod.owner?.uid,
    late,
  };
}
