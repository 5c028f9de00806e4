import { AGENT_SERVICE_ACCOUNT, TOKEN_AUDIENCE } from '@brupop/models/names';
import { silentLogger } from '@brupop/runtime/log';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { LIMITS } from '../limits.ts';
import type { Refusal } from '../refusal.ts';
import { Authenticator } from './authenticator.ts';
import type { Review } from './identity.ts';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

const AGENT = `system:serviceaccount:ns:${AGENT_SERVICE_ACCOUNT}`;
const NAME = { 'authentication.kubernetes.io/node-name': ['a'] };
const GOOD: Review = {
  authenticated: true,
  audiences: [TOKEN_AUDIENCE],
  user: { username: AGENT, extra: { ...NAME, 'authentication.kubernetes.io/node-uid': ['uid-a'] } },
};

function bearer(claims: object = {}) {
  const payload = { sub: AGENT, aud: [TOKEN_AUDIENCE], exp: Date.now() / 1000 + 10, ...claims };
  return `Bearer e30.${Buffer.from(JSON.stringify(payload)).toString('base64url')}.signature`;
}

function reviewing(answer: () => Promise<Review>) {
  const create = jest.fn(async () => ({ status: await answer() }) as never);
  const authenticator = new Authenticator({
    client: { create },
    logger: silentLogger(),
    namespace: 'ns',
    onReview() {},
  });
  const outcome = (header: string, address = '127.0.0.1') =>
    authenticator.authenticate(header, address).then(
      ({ nodeName, nodeUid }) => `${nodeName} ${nodeUid}`,
      (error: unknown) => (error as Refusal).statusCode,
    );
  return { create, outcome };
}

test("the node is the review's, whatever the token claims, and many requests share one review", async () => {
  const { create, outcome } = reviewing(() => Promise.resolve(GOOD));
  const header = bearer({ 'kubernetes.io': { node: { name: 'b', uid: 'uid-b' } } });
  const outcomes = [...(await Promise.all([outcome(header), outcome(header)])), await outcome(header)];
  expect(outcomes).toEqual(Array(3).fill('a uid-a'));
  expect(create).toHaveBeenCalledTimes(1);
});

test('a remembered token is refused once it expires', async () => {
  const { outcome } = reviewing(() => Promise.resolve(GOOD));
  const header = bearer();
  await outcome(header);
  jest.advanceTimersByTime(10_001);
  expect(await outcome(header)).toBe(401);
});

test.each<[string, Review, number]>([
  ['is negative', { ...GOOD, authenticated: false }, 401],
  ['ignores the audience', { ...GOOD, audiences: undefined }, 401],
  ['names another account', { ...GOOD, user: { ...GOOD.user, username: `${AGENT}-2` } }, 403],
  ['names no node', { ...GOOD, user: { username: AGENT } }, 403],
  ['has no Node UID', { ...GOOD, user: { username: AGENT, extra: NAME } }, 403],
])('a review that %s is a refusal', async (_, review, code) => {
  expect(await reviewing(() => Promise.resolve(review)).outcome(bearer())).toBe(code);
});

test('hopeless tokens cost no review', async () => {
  const { create, outcome } = reviewing(() => Promise.resolve(GOOD));
  const headers = ['', 'Bearer x', bearer({ exp: 1 }), bearer({ aud: ['x'] }), bearer({ sub: 'x' })];
  expect(await Promise.all(headers.map((header) => outcome(header)))).toEqual([401, 401, 401, 401, 403]);
  expect(create).not.toHaveBeenCalled();
});

test('an address that keeps sending bad tokens is cut off, and no other is', async () => {
  const { create, outcome } = reviewing(() => Promise.resolve({ authenticated: false }));
  for (let jti = 0; jti < 100; jti++) await outcome(bearer({ jti }));
  expect(create).toHaveBeenCalledTimes(LIMITS.failedReviewsPerAddress.burst);
  expect([await outcome(bearer()), await outcome(bearer(), '127.0.0.2')]).toEqual([429, 401]);
  jest.advanceTimersByTime(1000);
  expect(await outcome(bearer())).toBe(401);
});

test('while reviews fail, callers get 503 and Kubernetes is left in peace', async () => {
  const { create, outcome } = reviewing(() => Promise.reject(new Error('down')));
  for (let jti = 0; jti < 100; jti++) expect(await outcome(bearer({ jti }))).toBe(503);
  expect(create).toHaveBeenCalledTimes(1);
});

test('the queue of reviews is bounded', async () => {
  const { outcome } = reviewing(() => new Promise(() => {}));
  for (let jti = 0; jti < LIMITS.reviewsAtOnce + LIMITS.reviewsWaiting; jti++) void outcome(bearer({ jti }));
  expect(await outcome(bearer())).toBe(429);
});
