import { expect, test } from '@jest/globals';
import { errorText } from './errors.ts';

const circular = new Error('loop');
circular.cause = circular;

test.each([
  ['plain', 'plain'],
  [new Error('a', { cause: new Error('b', { cause: 'c' }) }), 'a: b: c'],
  [new Error('failed: b', { cause: new Error('b') }), 'failed: b'],
  [new AggregateError([new Error('v6'), new Error('v4')]), 'v6, v4'],
  [circular, 'loop'],
])('errorText %#', (error, text) => {
  expect(errorText(error)).toBe(text);
});
