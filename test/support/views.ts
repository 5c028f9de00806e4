import type { NodeView, PodView } from '@brupop/controller/fleet/fleet';

/** A Node that is Ready, and that nobody has marked. */
export const PLAIN_NODE = {
  deleting: false,
  annotations: {},
  unschedulable: false,
  cordonedByOther: false,
  taints: [],
  ready: true,
  kind: 'aws-k8s-1.30/amd64',
} satisfies Partial<NodeView>;

/** A pod that runs well, and that no rule of a drain singles out. */
export const PLAIN_POD = {
  phase: 'Running',
  ready: true,
  terminating: false,
  unschedulable: false,
  mirror: false,
  critical: false,
  toleratesCordon: false,
  crashing: false,
  restarts: 0,
  claims: 0,
} satisfies Partial<PodView>;
