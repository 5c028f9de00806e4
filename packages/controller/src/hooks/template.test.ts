import { Label } from '@brupop/models/names';
import { expect, test } from '@jest/globals';
import type { HookRun } from '../plan/types.ts';
import { hookJob } from './template.ts';

const RUN: HookRun = {
  hook: 'beforeDrain',
  source: { namespace: 'storage', cronJob: 'set-noout' },
  job: 'set-noout-1',
  node: 'node-1',
  fromVersion: '1.20.0',
  toVersion: '1.21.0',
  timeoutMs: 900_000,
};

test("tells every container the node and both versions, ahead of the template's own variables", () => {
  const own = { name: 'HOST', value: 'osd-$(BRUPOP_NODE)' };
  const container = { name: 'c', env: [own, { name: 'BRUPOP_NODE', value: 'placeholder' }] };
  const spec = { backoffLimit: 2, template: { spec: { containers: [container], initContainers: [container] } } };
  const job = hookJob({ labels: { team: 'storage' } }, spec, RUN);

  const env = [
    { name: 'BRUPOP_HOOK', value: 'beforeDrain' },
    { name: 'BRUPOP_NODE', value: 'node-1' },
    { name: 'BRUPOP_FROM_VERSION', value: '1.20.0' },
    { name: 'BRUPOP_TO_VERSION', value: '1.21.0' },
    own,
  ];
  expect(job).toMatchObject({
    metadata: { name: 'set-noout-1', namespace: 'storage', labels: { team: 'storage', [Label.hook]: 'beforeDrain' } },
    spec: { backoffLimit: 2, template: { spec: { containers: [{ env }], initContainers: [{ env }] } } },
  });
});

test.each([
  [undefined, 3600],
  [0, 3600],
  [86_400, 86_400],
])('a template with a TTL of %s keeps the Job for %d seconds', (ttlSecondsAfterFinished, kept) => {
  expect(hookJob({}, { template: {}, ttlSecondsAfterFinished }, RUN).spec!.ttlSecondsAfterFinished).toBe(kept);
});

test.each([
  [undefined, 900],
  [60, 60],
  [7200, 900],
])('a template with a deadline of %s has its Job stopped after %d seconds', (activeDeadlineSeconds, deadline) => {
  expect(hookJob({}, { template: {}, activeDeadlineSeconds }, RUN).spec!.activeDeadlineSeconds).toBe(deadline);
});
