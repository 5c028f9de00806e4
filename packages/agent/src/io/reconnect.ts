import { backoffMs, jittered } from '@brupop/runtime/backoff';

/** How a connection to the orders stream ended. */
export type Ending =
  /** The apiserver closed it, as it does when a token expires. */
  | { kind: 'closed' }
  /** It had been working. Every agent of that apiserver notices at the same moment. */
  | { kind: 'broken' }
  /** Nobody was listening, so a quick second try costs nobody anything. */
  | { kind: 'unreachable' }
  /** An apiserver was there, but was slow or said no. */
  | { kind: 'rejected'; retryAfterMs: number };

const MAX_MS = 20_000;
const QUICK = { firstMs: 20, maxMs: MAX_MS };
const SLOW = { firstMs: 250, maxMs: MAX_MS };
const SPREAD_MS = 1000;

/** `setbacks` counts this ending and those before it, back to the last stream that lasted. `spreadMs` is as last ordered. */
export function reconnectDelayMs(
  ending: Ending,
  setbacks: number,
  spreadMs = 0,
  random: () => number = Math.random,
): number {
  switch (ending.kind) {
    case 'closed':
      return random() * spreadMs + backoffMs(setbacks, QUICK, random);
    case 'broken':
      return random() * Math.max(SPREAD_MS, spreadMs) + backoffMs(setbacks, QUICK, random);
    // The first try has spread the fleet out. A whole spread between tries keeps them coming at that same rate.
    case 'unreachable':
      return Math.max(jittered(spreadMs, random), backoffMs(setbacks, QUICK, random));
    case 'rejected':
      return (
        ending.retryAfterMs * (1 + random()) + Math.max(jittered(spreadMs, random), backoffMs(setbacks, SLOW, random))
      );
  }
}
