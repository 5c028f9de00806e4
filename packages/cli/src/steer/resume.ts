import { Annotation } from '@brupop/models/names';
import type { Command } from 'commander';
import { connect } from '../cluster/connect.ts';
import { requirePolicy } from '../cluster/policies.ts';
import { readPolicies } from '../cluster/snapshot.ts';
import { listed } from '../terminal/phrases.ts';
import { say } from '../terminal/print.ts';
import { annotate, ledgerTarget, policyTarget, request, requireLedger } from './requests.ts';
import { chooseResumption, type ResumeFlags } from './resume-choice.ts';

function nothingToLift({ policy, version }: ResumeFlags, othersRemain: boolean): string {
  if (policy) return `Policy ${policy} has no pause to lift.`;
  if (version) return `${version} is not halted.`;
  return othersRemain ? 'The cluster as a whole is not paused, so nothing changed.' : 'Nothing is paused or halted.';
}

export async function runResume(flags: ResumeFlags, command: Command): Promise<void> {
  const connection = await connect(command);
  const { context } = connection;
  if (flags.policy) await requirePolicy(connection, flags.policy);
  const [ledger, policies = []] = await Promise.all([requireLedger(connection), readPolicies(connection)]);
  const { lift, remaining } = chooseResumption(flags, ledger, policies);

  switch (lift.kind) {
    case 'nothing':
      say(nothingToLift(flags, remaining.length > 0), ...remaining);
      return;
    case 'pause':
      await annotate(
        connection,
        lift.policy ? policyTarget(lift.policy) : ledgerTarget(connection),
        Annotation.paused,
        null,
      );
      say(`Lifted the pause for ${lift.policy ? `policy ${lift.policy} in` : 'all of'} ${context}.`, ...remaining);
      return;
    case 'halts':
      // By name rather than as `all`, so that a halt which the user has not seen stays.
      await request(connection, ledgerTarget(connection), Annotation.resume, lift.versions.join(','));
      say(`Ended the halt of ${listed(lift.versions)} in ${context}. Nodes may update to it again.`, ...remaining);
      return;
  }
}
