import type { Explanation } from '@brupop/models/reasons';
import type { Gate } from '../policy/rules.ts';
import type { Context } from './context.ts';

/** Prometheus cannot be watched, so a gate that somebody waits at is asked again this often. */
const ASK_EVERY_MS = 3_000;
/** Longer than a query may take, or a slow Prometheus could never open a gate. */
const ANSWER_LIFETIME_MS = 15_000;

export function gateKey({ url, query }: Gate): string {
  return `${url} ${query}`;
}

export interface ClosedGate {
  explanation: Explanation;
  /** A query returned a series, as opposed to going unanswered. */
  firing: boolean;
}

/** The first gate that is not known to be open by a question asked at `since` or later. */
export function closedGate(context: Context, gates: readonly Gate[], since = 0): ClosedGate | undefined {
  let closed: ClosedGate | undefined;
  for (const gate of gates) {
    const answer = context.fleet.gates.get(gateKey(gate));
    const fresh = answer && answer.askedAt >= Math.max(since, context.now - ANSWER_LIFETIME_MS);
    if (!fresh || context.reached(answer.askedAt + ASK_EVERY_MS)) context.gatesToAsk.set(gateKey(gate), gate);
    if (fresh && answer.state === 'open') continue;
    const detail = !answer || answer.state === 'open' ? 'is being asked' : `is closed: ${answer.detail}`;
    closed ??= {
      explanation: { reason: 'GateClosed', message: `The gate ${gate.query} ${detail}` },
      firing: answer?.state === 'firing',
    };
  }
  return closed;
}
