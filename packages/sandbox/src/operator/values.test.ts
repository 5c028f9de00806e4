import { expect, test } from '@jest/globals';
import { mergeValues, parseValues } from './values.ts';

test.each([
  ['', {}],
  ['# nothing\n', {}],
  ['\uFEFFa: 1\r\nb: "2"\r\n', { a: 1, b: '2' }],
  ['start: 9:0:0\nstop: 22:30:00\nday: 2027-01-02', { start: '9:0:0', stop: '22:30:00', day: '2027-01-02' }],
  ['ansi: no', { ansi: false }],
  ['a: &x {k: 1}\nb: {<<: *x, l: 2}', { a: { k: 1 }, b: { k: 1, l: 2 } }],
])('%j is read as Helm reads it', (text, values) => {
  expect(parseValues(text, 'values.yaml')).toEqual(values);
});

test.each([
  ['a: 1\n\tb: 2', /^values\.yaml is not valid YAML: .* at line \d+, column \d+\.$/],
  ['cron: * * * * *', /^values\.yaml is not valid YAML/],
  ['cron: */5', /^values\.yaml is not valid YAML/],
  ['- a', /must hold a map/],
  ['a=1', /must hold a map/],
])('%j is refused', (text, message) => {
  expect(() => parseValues(text, 'values.yaml')).toThrow(message);
});

test('maps merge, and lists and nulls replace', () => {
  const base = { map: { a: 1, b: 2 }, list: [1], gone: { a: 1 } };
  expect(mergeValues(base, { map: { b: 3 }, list: [2], gone: null })).toEqual({
    map: { a: 1, b: 3 },
    list: [2],
    gone: null,
  });
});
