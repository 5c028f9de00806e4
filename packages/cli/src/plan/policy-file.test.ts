import { expect, test } from '@jest/globals';
import { parsePolicyFile } from './policy-file.ts';

const HEAD = 'apiVersion: brupop.bottlerocket.aws/v1\nkind: BottlerocketUpdatePolicy\nmetadata: {name: prod}\n';
const specOf = (text: string) => parsePolicyFile(text, 'p.yaml').map(({ spec }) => spec);

test('reads YAML as kubectl does', () => {
  const text = `${HEAD}spec:\n  paused: yes\n  canary:\n  windows: [{start: 2:00, duration: 1h}]\n  freezes: [{from: 2027-11-25, until: 2027-11-30}]\n`;
  const spec = {
    paused: true,
    windows: [{ start: '2:00', duration: '1h' }],
    freezes: [{ from: '2027-11-25', until: '2027-11-30' }],
  };
  expect(specOf(text)).toEqual([spec]);
  expect(specOf(text.replaceAll('\n', '\r\n'))).toEqual([spec]);
});

test('takes policies from among other objects, and from a list in JSON', () => {
  expect(specOf(`---\nkind: CronJob\n---\n${HEAD}spec: {priority: 1}\n---\n`)).toEqual([{ priority: 1 }]);
  const policy = {
    apiVersion: 'brupop.bottlerocket.aws/v1',
    kind: 'BottlerocketUpdatePolicy',
    metadata: { name: 'a', uid: 'u' },
  };
  expect(specOf(JSON.stringify({ kind: 'List', items: [{ ...policy, spec: {}, status: {} }] }))).toEqual([{}]);
});

test.each([
  [`${HEAD}spec: {budgett: {}}`, /^p\.yaml: spec: .*"budgett"/],
  [`${HEAD}spec: {version: {minAge: 7}}`, /^p\.yaml: spec\.version\.minAge: must be a duration/],
  [`${HEAD}spec: [`, /^p\.yaml: .*line 4/],
  [HEAD.replace('/v1', '/v2'), /^p\.yaml: apiVersion/],
  ['', /no object of kind BottlerocketUpdatePolicy/],
])('names the mistake in %j', (text, message) => {
  expect(() => specOf(text)).toThrow(message);
});
