import { objectPath, Resources } from '@brupop/kube/paths';
import { Annotation, shadowName } from '@brupop/models/names';
import type { Shadow } from '@brupop/models/shadow';
import type { Command } from 'commander';
import { connect } from '../cluster/connect.ts';
import { requireLabelledNode } from '../cluster/names.ts';
import { shortName } from '../node-names.ts';
import { classOf } from '../terminal/phrases.ts';
import { say } from '../terminal/print.ts';
import { request, requireLedger, shadowTarget } from './requests.ts';
import { stillHalted } from './resume-choice.ts';

export async function runRetry(typed: string, command: Command): Promise<void> {
  const connection = await connect(command);
  const ledger = await requireLedger(connection);
  const node = await requireLabelledNode(connection, typed);
  const path = objectPath(Resources.shadows, shadowName(node), connection.namespace);
  const { spec, status } = await connection.client.get<Shadow>(path);
  const name = shortName(node);
  const reason = status?.reason ?? 'not reported yet';

  const holdsSlot = Object.values(ledger.data.slots).some((slot) => slot.node === node);
  const stuck = classOf(reason) === 'failed' || holdsSlot || Boolean(status?.crash_count);
  if (!stuck || classOf(reason) === 'working') {
    say(`${name} is ${reason}, so there is nothing to retry. See \`brupop why ${name}\`.`);
    return;
  }
  await request(connection, shadowTarget(connection, node), Annotation.retry, new Date().toISOString());

  const version = spec.attempt?.version;
  say(
    `The controller has taken the retry of ${name}. To follow it, run \`brupop why ${name}\`.`,
    ...(version && ledger.data.halts[version] ? [stillHalted(version)] : []),
  );
}
