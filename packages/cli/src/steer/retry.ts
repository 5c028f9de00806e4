import { nodeView, type WireNode } from '@brupop/controller/fleet/node-view';
import type { KubeClient } from '@brupop/kube/client';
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

async function isDown(client: KubeClient, node: string): Promise<boolean> {
  return !nodeView(await client.get<WireNode>(objectPath(Resources.nodes, node))).ready;
}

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
  const phase = spec.attempt?.phase;
  const takenDown = phase === 'Monitoring' || (phase === 'Rebooting' && (await isDown(connection.client, node)));
  if (!takenDown && (!stuck || classOf(reason) === 'working')) {
    say(`${name} is ${reason}, so there is nothing to retry. See \`brupop why ${name}\`.`);
    return;
  }
  await request(connection, shadowTarget(connection, node), Annotation.retry, new Date().toISOString());

  const after = (await connection.client.get<Shadow>(path)).spec.attempt;
  if (after?.hold === 'Reboot') {
    say(`${name} keeps its slot and cordon for now, because its host has only just been asked to reboot.`);
    return;
  }
  const version = spec.attempt?.version;
  say(
    `The controller has taken the retry of ${name}. To follow it, run \`brupop why ${name}\`.`,
    ...(takenDown
      ? [
          `Its slot is free, and ${version ?? 'the release'} has not been judged by it: the next node may fare no better.`,
        ]
      : []),
    ...(version && ledger.data.halts[version] ? [stillHalted(version)] : []),
  );
}
