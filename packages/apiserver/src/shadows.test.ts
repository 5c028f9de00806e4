import { once } from 'node:events';
import type { KubeClient } from '@brupop/kube/client';
import type { Shadow } from '@brupop/models/shadow';
import { silentLogger } from '@brupop/runtime/log';
import { expect, test } from '@jest/globals';
import { Shadows } from './shadows.ts';

test('the watched copy of a shadow still prompts an agent to look for a release that others are offered', async () => {
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name: 'a', uid: 'node' }];
  const shadow: Shadow = {
    metadata: { name: 'brs-a', uid: 'shadow', resourceVersion: '1', ownerReferences },
    spec: { state: 'Idle' },
    status: { reason: 'WaitingForWave', message: 'Other hosts are offered 1.21.0.' },
  };
  const listed = new AbortController();
  const client = {
    pages: () => [{ metadata: { resourceVersion: '1' }, items: [shadow] }],
    watch: () => [],
  } as unknown as KubeClient;
  const shadows = new Shadows({ client, logger: silentLogger(), namespace: 'ns', onChange: () => listed.abort() });
  await Promise.all([once(listed.signal, 'abort'), shadows.watch(listed.signal)]);

  expect(shadows.ordersFor({ nodeName: 'a', nodeUid: 'node', expiresAt: 0 })).toEqual({
    shadow_uid: 'shadow',
    check: 'Other hosts are offered 1.21.0.',
  });
});
