import { expect, test } from '@jest/globals';
import { containerEnv, remapPath } from './environment.ts';
import type { Pod } from './objects.ts';

test.each([
  ['/etc/tls', '/a'],
  ['/etc/tls/tls.key', '/a/tls.key'],
  ['/etc/tls/inner/x', '/b/x'],
  ['/etc//tls/./x', '/a/x'],
  ['/etc/tls-other', '/etc/tls-other'],
  ['etc/tls', 'etc/tls'],
])('%s becomes %s', (value, remapped) => {
  const mounts = new Map([
    ['/etc/tls/', '/a'],
    ['/etc/tls/inner', '/b'],
  ]);
  expect(remapPath(value, mounts)).toBe(remapped);
});

test('variables come from the pod, and may refer to earlier ones', () => {
  const pod = { metadata: { name: 'web-0', uid: 'u', resourceVersion: '1', labels: { tier: 'front' } } } as Pod;
  const env = [
    { name: 'TIER', valueFrom: { fieldRef: { fieldPath: "metadata.labels['tier']" } } },
    { name: 'IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
    { name: 'URL', value: '$(LINK)/$(TIER)/$(LATER)' },
  ];
  const place = { pod, podAddress: '127.7.0.1', nodeAddress: '127.6.0.1' };
  expect(containerEnv({ name: 'main', env }, { LINK: 'x' }, place)).toEqual({
    LINK: 'x',
    TIER: 'front',
    IP: '127.7.0.1',
    URL: 'x/front/$(LATER)',
  });
});
