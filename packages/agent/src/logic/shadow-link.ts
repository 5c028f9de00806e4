import { isDeepStrictEqual } from 'node:util';
import type { Claim } from '@brupop/models/host';
import type { ClaimRequest, Orders, Report } from '@brupop/models/protocol';
import { backoffMs, jittered } from '@brupop/runtime/backoff';
import { FailureLog } from '@brupop/runtime/failure-log';
import { type Answer, type Message, type Routine, send, type World } from './effects.ts';

export type Facts = Omit<Report, 'sequence'>;

const SEND_BACKOFF = { firstMs: 25, maxMs: 20_000 };
const NO_SHADOW: Orders = {};

function sequenceOf(orders: Orders): number {
  return orders.stored?.host.sequence ?? 0;
}

function isLater(claim: Claim | undefined, other: Claim | undefined): boolean {
  if (!claim || !other) return claim !== undefined;
  if (claim.attempt !== other.attempt) return claim.time > other.time;
  return claim.stage !== 'Claimed' && other.stage === 'Claimed';
}

/** The agent's view of its shadow, and its writes to it. */
export class ShadowLink {
  readonly #world: World;
  readonly #failures: FailureLog;
  #setbacks = 0;
  #retryAt = 0;
  #sequence = 0;
  /** The last answer, for as long as the stream lags behind it. */
  #ahead?: { answer: Orders; streamedBefore: Orders };
  #accepted?: { facts: string; stored: Orders['stored'] };

  constructor(world: World) {
    this.#world = world;
    this.#failures = new FailureLog(world.log, 'writing to the apiserver');
  }

  /** The stream and the answers overtake each other, so each field comes from whichever is known to be newer. */
  get orders(): Orders {
    const streamed = this.#world.orders() ?? NO_SHADOW;
    if (!this.#ahead) return streamed;
    const { answer, streamedBefore } = this.#ahead;
    if (answer.shadow_uid !== streamed.shadow_uid) return streamed === streamedBefore ? answer : streamed;

    const stored = sequenceOf(answer) > sequenceOf(streamed) ? answer.stored : streamed.stored;
    const claim = isLater(answer.claim, streamed.claim) ? answer.claim : streamed.claim;
    if (stored !== streamed.stored || claim !== streamed.claim) return { ...streamed, stored, claim };
    this.#ahead = undefined;
    return streamed;
  }

  get exists(): boolean {
    return this.orders.shadow_uid !== undefined;
  }

  /** Nothing should be sent before this time. */
  get retryAt(): number {
    return this.#retryAt;
  }

  /** Compared with what the apiserver made of the last report, so that a field that it drops causes no loop. */
  holds(facts: Facts): boolean {
    const accepted = this.#accepted;
    return accepted?.facts === JSON.stringify(facts) && isDeepStrictEqual(this.orders.stored, accepted.stored);
  }

  /** Accepted only if no report is newer than `basis`, which proves that the agent resumed from the latest one. */
  *reportFirst(facts: Facts, basis: Orders): Routine<boolean> {
    return yield* this.#report(facts, sequenceOf(basis) + 1);
  }

  /** Numbered by the clock, so that it also outranks whatever an earlier process left in flight. */
  *report(facts: Facts): Routine<boolean> {
    const next = Math.max(this.#sequence, sequenceOf(this.orders)) + 1;
    return yield* this.#report(facts, Math.max(next, Math.floor(this.#world.now())));
  }

  *claim(attempt: string, stage: ClaimRequest['stage']): Routine<Answer['kind']> {
    const answer = yield* this.#send({ route: 'claim', body: { attempt, boot_id: this.#world.bootId, stage } });
    return answer.kind;
  }

  *#report(facts: Facts, sequence: number): Routine<boolean> {
    this.#sequence = sequence;
    this.#accepted = undefined;
    const text = JSON.stringify(facts);
    const answer = yield* this.#send({ route: 'report', body: { sequence, ...(JSON.parse(text) as Facts) } });
    if (answer.kind === 'accepted') this.#accepted = { facts: text, stored: answer.orders.stored };
    return answer.kind === 'accepted';
  }

  *#send(message: Message): Routine<Answer> {
    const streamedBefore = this.#world.orders() ?? NO_SHADOW;
    const answer = yield* send(message);
    if (answer.kind === 'failed') this.#failures.failed(answer.error);
    else this.#failures.succeeded();

    if (answer.kind === 'accepted') {
      this.#ahead = { answer: answer.orders, streamedBefore };
      this.#setbacks = 0;
    } else {
      const { random } = this.#world;
      const asked =
        answer.kind === 'failed' ? (answer.retryAfterMs ?? 0) + jittered(this.orders.spread_ms ?? 0, random) : 0;
      this.#retryAt = this.#world.now() + asked + backoffMs(++this.#setbacks, SEND_BACKOFF, random);
    }
    return answer;
  }
}
