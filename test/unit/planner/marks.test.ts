import type { NodeView } from '@brupop/controller/fleet/fleet';
import { marksPatch, type WantedMarks } from '@brupop/controller/plan/marks';
import type { Marks } from '@brupop/models/marks';
import { Annotation, Label } from '@brupop/models/names';
import { expect, test } from '@jest/globals';
import { Scene } from './scene.ts';

const ALL = { cordon: true, loadBalancer: true, shields: true, taint: true };

function merged(before: Readonly<Record<string, string>>, patch: Record<string, string | null> = {}) {
  return Object.fromEntries(Object.entries({ ...before, ...patch }).filter(([, value]) => value !== null)) as Record<
    string,
    string
  >;
}

function marked(node: NodeView, wanted: WantedMarks): NodeView {
  const { metadata, spec = {} } = marksPatch(node, wanted)!;
  const annotations = merged(node.annotations, metadata.annotations);
  const record = annotations[Annotation.marks];
  return {
    ...node,
    annotations,
    labels: merged(node.labels, metadata.labels),
    marks: record ? (JSON.parse(record) as Marks) : undefined,
    taints: spec.taints ?? node.taints,
    unschedulable: 'unschedulable' in spec ? spec.unschedulable === true : node.unschedulable,
  };
}

test.each<[string, Partial<NodeView>]>([
  ['nothing', {}],
  ['a cordon', { unschedulable: true }],
  ['a load-balancer label', { labels: { [Label.excludeFromLoadBalancers]: '' } }],
  ['a shield', { annotations: { [Annotation.karpenterDoNotDisrupt]: 'true' } }],
  ['a shield turned off', { annotations: { [Annotation.autoscalerScaleDownDisabled]: 'false' } }],
  ['a taint', { taints: [{ key: 'gpu', effect: 'NoSchedule' }] }],
])('a node on which somebody had put %s is left as it was found', (_, theirs) => {
  const found = new Scene({ a: { node: theirs } }).state.nodes.get('a')!;
  const during = marked(found, ALL);
  expect(during).toMatchObject({
    unschedulable: true,
    annotations: { [Annotation.autoscalerScaleDownDisabled]: 'true' },
  });
  expect(marksPatch(during, ALL)).toBeUndefined();
  expect(marked(during, {})).toEqual(found);
});
