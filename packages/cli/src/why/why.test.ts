import type { NodeView } from '@brupop/controller/fleet/fleet';
import type { Verdict } from '@brupop/controller/plan/types';
import { Label } from '@brupop/models/names';
import { describe, expect, test } from '@jest/globals';
import { NOW, shadowOf, textOfView } from '../status/fixtures.ts';
import { type AgentEvidence, explainAgent } from './agent-absence.ts';
import { explainNode, type NodeFacts } from './explain.ts';
import { whyView } from './view.ts';

const nodeWith = (rest: Partial<NodeView>) =>
  ({ name: 'node-1', version: '1.20.0', labels: {}, taints: [], ...rest }) as NodeView;
const node = nodeWith({});
const facts: NodeFacts = { node, shadow: undefined, verdict: undefined, queue: ['node-1'], controllerLeads: true };
const verdictOf = (...reasons: Verdict['reasons']): Verdict => ({
  node,
  policy: 'default',
  state: 'Idle',
  current: '1.20.0',
  target: '1.21.0',
  reasons,
});

test('a node that waits now and is blocked next is not said to go ahead by itself', () => {
  const verdict = verdictOf(
    { reason: 'ReleaseTooNew', message: '1.21.0 is too new.' },
    { reason: 'CordonedByOther', message: 'Somebody else has cordoned the node.' },
  );
  const shadow = shadowOf('node-1', '1.20.0', 'ReleaseTooNew', '1.21.0 is too new.');
  expect(textOfView(whyView(explainNode({ ...facts, verdict, shadow }), NOW, 80))).toMatchInlineSnapshot(`
   "node-1 is held back until something changes.

   Version  1.20.0 → 1.21.0
   Policy   default
   Queue    1 of 1

   Now   ReleaseTooNew
         1.21.0 is too new.
         Next: Wait, or run \`brupop expedite\`.

   Then  CordonedByOther
         Somebody else has cordoned the node.
         Next: Run \`kubectl uncordon node-1\` when they are done."
  `);
});

test("the controller's reason goes first while it leads, since only it can ask a gate", () => {
  const shadow = shadowOf('node-1', '1.20.0', 'GateClosed', 'The gate is closed.');
  const verdict = verdictOf({ reason: 'Draining', message: 'Draining.' });
  const reasons = (controllerLeads: boolean) =>
    explainNode({ ...facts, shadow, verdict, controllerLeads }).reasons.map(({ reason }) => reason);
  expect(reasons(true)).toEqual(['GateClosed']);
  expect(reasons(false)).toEqual(['Draining']);
});

test('a wrong label is corrected, and another operating system is not told to opt in', () => {
  const reasonFor = (rest: Partial<NodeView>) => explainNode({ ...facts, node: nodeWith(rest) }).reasons[0];
  expect(reasonFor({ labels: { [Label.interfaceVersion]: '2.0' } })?.advice).toContain('=2.0.0 --overwrite');
  expect(reasonFor({ version: undefined })).not.toHaveProperty('advice');
});

describe('a missing agent', () => {
  const metadata = { name: 'agent', namespace: 'ns', uid: 'u', resourceVersion: '1' };
  const taints = [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }];
  function cause(spec: object, rest: Partial<AgentEvidence> = {}) {
    const daemonSet = { metadata, spec: { selector: {}, template: { spec: { containers: [], ...spec } } } };
    return explainAgent(nodeWith({ taints }), {
      namespace: 'ns',
      daemonSet,
      pod: undefined,
      refusal: undefined,
      ...rest,
    })?.cause;
  }

  test.each([[[]], [[{ key: 'gpu', value: 'no' }]], [[{ operator: 'Exists', effect: 'NoExecute' }]]])(
    'is put down to the taint with %j',
    (tolerations) => {
      expect(cause({ tolerations })).toContain('gpu=yes:NoSchedule');
    },
  );

  test('is otherwise put down to the selector, a refusal, or the pod itself', () => {
    const tolerations = [{ key: 'gpu', value: 'yes' }];
    expect(cause({ tolerations })).toBeUndefined();
    expect(cause({ tolerations, nodeSelector: { pool: 'a' } })).toContain('node selector');
    expect(cause({ tolerations }, { refusal: 'hostPath is forbidden' })).toContain('hostPath is forbidden');
    const conditions = [{ type: 'PodScheduled', status: 'False', message: 'Too many pods.' }];
    expect(cause({}, { pod: { metadata, status: { conditions } } })).toContain('Too many pods');
    expect(cause({}, { daemonSet: undefined })).toContain('no agent DaemonSet');
  });
});
