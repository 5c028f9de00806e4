import { convertShadow, SHADOW_V1, SHADOW_V2 } from '@brupop/models/conversion';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { LIMITS } from '../limits.ts';
import { answerReview } from './review.ts';

const apiVersion = 'apiextensions.k8s.io/v1';
const review = (objects: unknown, uid = 'u', indent = 0) =>
  JSON.stringify({ apiVersion, request: { uid, objects, desiredAPIVersion: SHADOW_V1 } }, null, indent);
const answer = (text: string) => JSON.parse([...answerReview(Buffer.from(text))].join('')) as unknown;

test('converting piece by piece gives what converting the whole would, whatever the strings hold', () => {
  const text = fc.string({ unit: fc.constantFrom(...'" \\ , [ ] { } é'.split(' ')) });
  const shadow = fc.record({
    apiVersion: fc.constant(SHADOW_V2),
    status: fc.record({ message: text }),
    more: fc.jsonValue(),
  });
  fc.assert(
    fc.property(fc.array(shadow), text, fc.nat(2), (shadows, uid, indent) => {
      const convertedObjects = JSON.parse(
        JSON.stringify(shadows.map((each) => convertShadow(each, SHADOW_V1))),
      ) as unknown;
      const response = { uid, convertedObjects, result: { status: 'Success' } };
      expect(answer(review(shadows, uid, indent))).toEqual({ apiVersion, kind: 'ConversionReview', response });
    }),
  );
});

test.each([
  ['is no shadow', 7, 'expected object'],
  ['is of another version', { apiVersion: 'x/v3' }, 'x/v3 is neither'],
  ['is too large', { apiVersion: SHADOW_V2, pad: 'x'.repeat(LIMITS.convertedObjectBytes) }, 'the object is over'],
])('an object that %s fails the review', (_, object, message) => {
  expect(answer(review([{ apiVersion: SHADOW_V2 }, object]))).toMatchObject({
    response: { result: { status: 'Failure', message: expect.stringContaining(message) } },
  });
});

test.each([
  ['is cut off', review([{}, {}]).slice(0, -60), 'not JSON'],
  ['has no list', review({}), 'request.objects'],
  ['has too many objects', review(Array(LIMITS.conversionObjects + 1).fill(0)), 'more than'],
])('a review that %s is refused', (_, text, message) => {
  expect(() => answer(text)).toThrow(message);
});
