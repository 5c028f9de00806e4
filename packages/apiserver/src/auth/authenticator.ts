import { createHash } from 'node:crypto';
import type { KubeClient } from '@brupop/kube/client';
import { collectionPath, Resources } from '@brupop/kube/paths';
import { TOKEN_AUDIENCE } from '@brupop/models/names';
import { backoffMs } from '@brupop/runtime/backoff';
import { FailureLog } from '@brupop/runtime/failure-log';
import type { Logger } from '@brupop/runtime/log';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { LIMITS } from '../limits.ts';
import { RateLimit } from '../rate-limit.ts';
import { Refusal } from '../refusal.ts';
import { bearerTokenOf, type Caller, nodeOf, type Review, screenToken } from './identity.ts';

export interface AuthenticatorOptions {
  client: Pick<KubeClient, 'create'>;
  logger: Logger;
  namespace: string;
  onReview: (result: 'accepted' | 'refused' | 'failed') => void;
}

type Verdict = Omit<Caller, 'expiresAt'> | Refusal;

const UNAVAILABLE = 'the Kubernetes API cannot review tokens just now';

/** Tells which node is calling, with as few token reviews as is safe. */
export class Authenticator {
  readonly #options: AuthenticatorOptions;
  /** By the token's hash. */
  readonly #verdicts = new LRUCache<string, Verdict>({ max: LIMITS.remembered, ttl: LIMITS.acceptedTokenMs });
  readonly #underWay = new Map<string, Promise<Verdict>>();
  readonly #limit = pLimit(LIMITS.reviewsAtOnce);
  readonly #failedReviews = new RateLimit(LIMITS.failedReviewsPerAddress);
  readonly #failureLog: FailureLog;
  #pausedUntil = 0;

  constructor(options: AuthenticatorOptions) {
    this.#options = options;
    this.#failureLog = new FailureLog(options.logger, 'reviewing tokens');
  }

  /** Rejects with a Refusal. */
  async authenticate(authorization: string | undefined, address: string): Promise<Caller> {
    const token = bearerTokenOf(authorization);
    const expiresAt = screenToken(token, this.#options.namespace, Date.now());
    const key = createHash('sha256').update(token).digest('base64');
    const verdict = this.#verdicts.get(key) ?? (await (this.#underWay.get(key) ?? this.#enqueue(key, token, address)));
    if (verdict instanceof Refusal) throw verdict;
    return { ...verdict, expiresAt };
  }

  #enqueue(key: string, token: string, address: string): Promise<Verdict> {
    if (this.#limit.pendingCount >= LIMITS.reviewsWaiting) throw new Refusal(429, 'too many tokens await review');
    const verdict = this.#limit(() => this.#judge(key, token, address)).finally(() => this.#underWay.delete(key));
    this.#underWay.set(key, verdict);
    return verdict;
  }

  async #judge(key: string, token: string, address: string): Promise<Verdict> {
    if (!this.#failedReviews.allows(address)) throw new Refusal(429, 'too many bad tokens came from this address');
    const review = await this.#review(token);
    try {
      const node = nodeOf(review, this.#options.namespace);
      this.#verdicts.set(key, node);
      this.#options.onReview('accepted');
      return node;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#verdicts.set(key, error, { ttl: LIMITS.refusedTokenMs });
      this.#failedReviews.charge(address);
      this.#options.onReview('refused');
      return error;
    }
  }

  async #review(token: string): Promise<Review> {
    // A whole fleet that retries must not reach an API server that is already in trouble.
    if (performance.now() < this.#pausedUntil) throw new Refusal(503, UNAVAILABLE);
    const { apiVersion, kind } = Resources.tokenReviews;
    const body = { apiVersion, kind, spec: { token, audiences: [TOKEN_AUDIENCE] } };
    try {
      const path = collectionPath(Resources.tokenReviews);
      const { status } = await this.#options.client.create<{ status: Review }>(path, body, { timeoutMs: 5000 });
      this.#failureLog.succeeded();
      return status;
    } catch (error) {
      this.#failureLog.failed(error);
      this.#options.onReview('failed');
      this.#pausedUntil = performance.now() + backoffMs(this.#failureLog.failures, { firstMs: 50, maxMs: 2000 });
      throw new Refusal(503, UNAVAILABLE);
    }
  }
}
