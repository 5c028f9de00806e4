import { expect, test } from '@jest/globals';
import { mergePatchBetween } from './merge-patch.ts';

test.each([
  ['a change', { a: 1, b: 2 }, { a: 1, b: 3 }, { b: 3 }],
  ['a dropped key, at any depth', { a: { b: 1, c: 2 }, d: 1 }, { a: { c: 2 } }, { a: { b: null }, d: null }],
  ['a whole array', { a: [1, 2] }, { a: [1] }, { a: [1] }],
  ['a new empty object', undefined, { a: {} }, { a: {} }],
  ['values that are falsy', { a: 1, b: true, c: 'x' }, { a: 0, b: false, c: '' }, { a: 0, b: false, c: '' }],
  ['a key that objects inherit', { constructor: 'x' }, {}, { constructor: null }],
  ['nothing for null, undefined and absent', { a: null }, { b: undefined }, undefined],
  ['nothing for key order in an array', { a: [{ x: 1, y: 2 }] }, { a: [{ y: 2, x: 1, z: undefined }] }, undefined],
])('gives %s', (_, from, to, patch) => {
  expect(mergePatchBetween(from, to)).toEqual(patch);
});
