import type { Change } from './cluster.ts';

type Summary = Record<string, unknown>;

function summarise({ kind, after }: Change): Summary | undefined {
  if (!after) return undefined;
  switch (kind) {
    case 'node': {
      const { unschedulable, cordonedByOther, ready, bootId, version, marks, labels } = after;
      return { unschedulable, cordonedByOther, ready, bootId, version, marks, labels: Object.keys(labels).length };
    }
    case 'shadow': {
      const { attempt, permit } = after.spec;
      const { host, claim, reason, message, current_version: version } = after.status ?? {};
      const { id, phase, version: to, hold, outcome, cause, inherited, blames_release: blames } = attempt ?? {};
      const { sequence, first_offered, protocol, variant, arch, ...facts } = host ?? {};
      return {
        ...{ attempt: id, phase, to, hold, outcome, cause, inherited, blames, permit: permit?.attempt },
        ...{ claim: claim && `${claim.attempt} ${claim.stage}`, version, ...facts },
        reason: reason && `${reason}: ${message ?? ''}`,
      };
    }
    case 'pod':
      return {
        name: after.name,
        node: after.node,
        ready: after.ready,
        crashing: after.crashing,
        terminating: after.terminating,
      };
    case 'ledger': {
      const slots = Object.values(after.data.slots).map(({ node, attempt }) => `${node} ${attempt}`);
      const recent = Object.entries(after.data.releases).map(([version, release]) => version + release.recent);
      return { slots, halts: Object.keys(after.data.halts), recent, annotations: after.annotations };
    }
    case 'policy':
      return { spec: after.spec };
    case 'budget':
      return { allowed: after.disruptionsAllowed };
    case 'job':
      return { state: after.state };
  }
}

/** The fields that matter and have changed, in one line. */
export function describeChange(change: Change): string | undefined {
  const subject = `${change.by} ${change.kind} ${change.kind === 'pod' ? (change.after ?? change.before)!.name : change.key}`;
  const after = summarise(change);
  if (!after) return `${subject}: deleted`;
  const before = summarise({ ...change, after: change.before } as Change) ?? {};
  const text = (value: unknown) => (value === undefined ? '-' : JSON.stringify(value));
  const changed = Object.keys({ ...before, ...after }).filter((key) => text(before[key]) !== text(after[key]));
  if (changed.length === 0 && change.before) return undefined;
  return `${subject}: ${changed.map((key) => `${key}=${text(after[key])}`).join(' ') || 'created'}`;
}
