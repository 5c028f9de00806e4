import type { Json } from '@brupop/kube/wire';
import { AGENT_SERVICE_ACCOUNT, TOKEN_AUDIENCE } from '@brupop/models/names';
import type { V1TokenReviewStatus } from '@kubernetes/client-node';
import * as z from 'zod';
import { LIMITS } from '../limits.ts';
import { Refusal } from '../refusal.ts';

/** The node whose agent is calling. */
export interface Caller {
  nodeName: string;
  nodeUid: string;
  /** Of its token, in epoch milliseconds. */
  expiresAt: number;
}

export type Review = Json<V1TokenReviewStatus>;

const Claims = z.object({ exp: z.number(), sub: z.string(), aud: z.array(z.string()) });

export function bearerTokenOf(authorization: string | undefined): string {
  const token = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
  if (token === undefined) throw new Refusal(401, 'a bearer token is required');
  if (token.length > LIMITS.tokenLength) throw new Refusal(401, 'the token is too long');
  return token;
}

/**
 * Refuses, without the cost of a review, a token that no review could accept, and returns its expiry. The signature is
 * not checked here, so passing proves nothing.
 */
export function screenToken(token: string, namespace: string, now: number): number {
  const claims = claimsOf(token);
  if (claims === undefined) throw new Refusal(401, 'the token is not a projected service account token');
  if (claims.exp * 1000 <= now) throw new Refusal(401, 'the token has expired');
  requireAgent(claims.sub, claims.aud, namespace);
  return claims.exp * 1000;
}

export function nodeOf(review: Review, namespace: string): Omit<Caller, 'expiresAt'> {
  if (review.authenticated !== true) throw new Refusal(401, 'Kubernetes does not accept the token');
  requireAgent(review.user?.username, review.audiences, namespace);
  const [nodeName] = review.user?.extra?.['authentication.kubernetes.io/node-name'] ?? [];
  const [nodeUid] = review.user?.extra?.['authentication.kubernetes.io/node-uid'] ?? [];
  if (!nodeName) throw new Refusal(403, "the token names no node: it must be a pod's, on Kubernetes 1.30 or later");
  // By name alone, a machine that has been replaced could speak for its successor.
  if (!nodeUid) throw new Refusal(403, 'the token has no Node UID, as when the Node did not exist; delete the pod');
  return { nodeName, nodeUid };
}

function requireAgent(user: string | undefined, audiences: string[] | undefined, namespace: string): void {
  if (!audiences?.includes(TOKEN_AUDIENCE)) throw new Refusal(401, `the token's audience is not ${TOKEN_AUDIENCE}`);
  if (user !== `system:serviceaccount:${namespace}:${AGENT_SERVICE_ACCOUNT}`) {
    throw new Refusal(403, `the token is not of the service account ${namespace}/${AGENT_SERVICE_ACCOUNT}`);
  }
}

function claimsOf(token: string): z.infer<typeof Claims> | undefined {
  try {
    return Claims.parse(JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()));
  } catch {
    return undefined;
  }
}
