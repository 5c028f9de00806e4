import type { Ledger } from '@brupop/models/ledger';
import { type Reason, REASONS } from '@brupop/models/reasons';
import type { Shadow } from '@brupop/models/shadow';
import { newReason } from '../events/transitions.ts';

/** What a notification says. The fields are those of the plain JSON format. */
export type Notice = { text: string } & (
  | { event: 'RolloutStarted'; policy: string; version: string }
  | { event: 'RolloutFinished'; policy: string; version: string; started: string; updated: number }
  | { event: 'RolloutHalted'; version: string; reason: string }
  | { event: 'NodeStuck'; node: string; version?: string; reason: Reason }
);

/** After how many failures in a row each reason needs a person. One failed download does not. */
const STUCK_AFTER_FAILURES: Partial<Record<Reason, number>> = {
  RebootOverdue: 0,
  Unhealthy: 0,
  Quarantined: 0,
  RollbackUnreachable: 0,
  HookFailed: 0,
  DrainBlocked: 0,
  DrainFailed: 0,
  StageFailed: 3,
  ActivateFailed: 3,
};

export function stuckNotice(node: string, before: Shadow, after: Shadow): Notice | undefined {
  const reason = newReason(before, after);
  if (!reason || (after.status?.crash_count ?? 0) < (STUCK_AFTER_FAILURES[reason] ?? Infinity)) return undefined;
  const { meaning, advice } = REASONS[reason];
  return {
    event: 'NodeStuck',
    node,
    version: after.spec.attempt?.version,
    reason,
    text: `Node ${node} is stuck (${reason}): ${after.status?.message ?? meaning} ${advice.replaceAll('NODE', node)}`,
  };
}

/** The rollouts of `one` that `other` does not have. */
function rolloutsOnlyIn(one: Ledger, other: Ledger): [string, Ledger['rollouts'][string]][] {
  return Object.entries(one.rollouts).filter(([policy, { version }]) => other.rollouts[policy]?.version !== version);
}

function successesOf({ releases }: Ledger, version: string, policy: string): number {
  return releases[version]?.canaries[policy]?.successes ?? 0;
}

export function rolloutNotices(before: Ledger, after: Ledger): Notice[] {
  const halted = Object.entries(after.halts)
    .filter(([version]) => !(version in before.halts))
    .map(([version, { cause, message }]): Notice => ({
      event: 'RolloutHalted',
      version,
      reason: cause,
      text: `Bottlerocket ${version} is halted (${cause}): ${message} ${REASONS.Halted.advice}`,
    }));
  // A rollout also leaves the ledger when it is halted or a newer release overtakes it. Neither is a finish.
  const finished = rolloutsOnlyIn(before, after)
    .filter(([policy, { version }]) => !(version in after.halts) && !(policy in after.rollouts))
    .map(([policy, { version, since, updated: earlier }]): Notice => {
      // The write that ends a rollout also counts its last successes.
      const updated = earlier + successesOf(after, version, policy) - successesOf(before, version, policy);
      const text = `The rollout of Bottlerocket ${version} has finished for policy ${policy}. Nodes updated: ${updated}.`;
      return { event: 'RolloutFinished', policy, version, started: since, updated, text };
    });
  const started = rolloutsOnlyIn(after, before).map(([policy, { version }]): Notice => ({
    event: 'RolloutStarted',
    policy,
    version,
    text: `The rollout of Bottlerocket ${version} has started for policy ${policy}.`,
  }));
  return [...halted, ...finished, ...started];
}
