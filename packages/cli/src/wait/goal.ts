import gt from 'semver/functions/gt.js';
import type { NodeSummary, Summary } from '../status/summary.ts';

export interface Goal {
  /** Absent: whatever the policies ask for. */
  version?: string;
  orNewer?: boolean;
  policy?: string;
}

export interface GoalProgress {
  result: 'Done' | 'Halted' | 'Pending';
  total: number;
  pending: NodeSummary[];
  halt?: Summary['halts'][number];
}

function hasArrived(node: NodeSummary, { version, orNewer }: Goal): boolean {
  // A node runs the new version before it is known to be healthy; it holds its slot until then.
  if (node.slotSince || node.version === undefined) return false;
  if (version === undefined) return node.class === 'done';
  return node.version === version || (orNewer === true && gt(node.version, version));
}

export function progressTowards(goal: Goal, summary: Summary): GoalProgress {
  const policies = summary.policies.filter(({ name }) => goal.policy === undefined || name === goal.policy);
  // A node that has no policy yet may turn out to have this one.
  const nodes = summary.nodes.filter(
    ({ policy }) => goal.policy === undefined || (policy ?? goal.policy) === goal.policy,
  );
  const pending = nodes.filter((node) => !hasArrived(node, goal));
  const arrived = nodes.length > 0 && pending.length === 0;

  const halt = summary.halts.find(({ version }) =>
    goal.version === undefined
      ? policies.some((policy) => policy.phase === 'Halted' && policy.haltedVersions?.includes(version))
      : version === goal.version && !(goal.orNewer && arrived && summary.versions[version] === undefined),
  );
  // Running versions come from the agents. "Up to date" is the controller's word, and worth nothing without it.
  const trusted = goal.version !== undefined || summary.leader !== undefined;
  return { result: halt ? 'Halted' : arrived && trusted ? 'Done' : 'Pending', total: nodes.length, pending, halt };
}
