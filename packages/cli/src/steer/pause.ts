import { pauseOf } from '@brupop/controller/plan/context';
import { Annotation } from '@brupop/models/names';
import type { Command } from 'commander';
import { connect } from '../cluster/connect.ts';
import { requirePolicy } from '../cluster/policies.ts';
import { shortName } from '../node-names.ts';
import { listed, sentence, utc } from '../terminal/phrases.ts';
import { say } from '../terminal/print.ts';
import { annotate, ledgerTarget, policyTarget, requireLedger } from './requests.ts';

export interface PauseFlags {
  reason?: string;
  policy?: string;
}

export async function runPause({ reason, policy }: PauseFlags, command: Command): Promise<void> {
  const connection = await connect(command);
  const ledger = await requireLedger(connection);
  const { annotations = {} } = policy ? (await requirePolicy(connection, policy)).metadata : ledger;
  const scope = policy ? `policy ${policy} in ${connection.context}` : `all of ${connection.context}`;

  const earlier = pauseOf({ ...ledger, annotations });
  if (earlier !== undefined && !reason) {
    say(sentence(`Updates are already paused for ${scope}: ${earlier}`));
    return;
  }
  const target = policy ? policyTarget(policy) : ledgerTarget(connection);
  await annotate(connection, target, Annotation.paused, reason || `brupop pause was run at ${utc(Date.now())}`);

  const underWay = Object.values(ledger.data.slots)
    .filter((slot) => !policy || slot.policy === policy)
    .map((slot) => shortName(slot.node));
  say(
    `Paused updates for ${scope}.`,
    ...(earlier ? [sentence(`The reason before was: ${earlier}`)] : []),
    ...(underWay.length > 0
      ? [`Under way: ${listed(underWay)}. A reboot that has begun finishes; a drain stops.`]
      : []),
    `To go on, run \`brupop resume${policy ? ` --policy ${policy}` : ''}\`.`,
  );
}
