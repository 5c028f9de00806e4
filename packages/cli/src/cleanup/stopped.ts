import { setTimeout } from 'node:timers/promises';
import { runsUpstream } from '@brupop/controller/upstream/templates';
import { collectionPath, Resources } from '@brupop/kube/paths';
import type { Stored } from '@brupop/kube/wire';
import { Component, Label } from '@brupop/models/names';
import type { V1Deployment } from '@kubernetes/client-node';
import type { Connection } from '../cluster/connect.ts';
import { readLeader } from '../cluster/snapshot.ts';
import { CliError } from '../errors.ts';

/** Longer than a leader that was killed still counts as one. */
const PATIENCE_MS = 60_000;
/** A lease runs out with no event. */
const LOOK_EVERY_MS = 250;

/** Looks in every namespace, because Nodes are shared and a wrong `-n` must not hide a controller. */
export async function requireStoppedController(connection: Connection): Promise<void> {
  const deployments = await connection.client.list<Stored<V1Deployment>>(collectionPath(Resources.deployments), {
    labelSelector: `${Label.component}=${Component.controller}`,
  });
  const running = deployments.find(({ spec }) => spec?.replicas !== 0 && !runsUpstream(spec?.template, 'controller'));
  if (running) {
    const { name, namespace = '' } = running.metadata;
    throw new CliError('The controller is running, and would put its marks back.', {
      hint: `Stop it with \`kubectl scale -n ${namespace} deployment/${name} --replicas 0\`.`,
    });
  }

  const namespace = deployments[0]?.metadata.namespace ?? connection.namespace;
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const leader = await readLeader({ ...connection, namespace });
    if (leader === undefined) return;
    if (Date.now() > deadline) {
      throw new CliError(`The controller ${leader} is still at work.`, { hint: 'Try again once its pod has gone.' });
    }
    await setTimeout(LOOK_EVERY_MS);
  }
}
