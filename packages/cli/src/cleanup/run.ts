import type { NodeView } from '@brupop/controller/fleet/fleet';
import type { KubeClient } from '@brupop/kube/client';
import { isConflict, isNotFound } from '@brupop/kube/errors';
import { objectPath, Resources } from '@brupop/kube/paths';
import { nodeNameOf } from '@brupop/models/names';
import type { Shadow } from '@brupop/models/shadow';
import type { Command } from 'commander';
import pLimit from 'p-limit';
import { connect } from '../cluster/connect.ts';
import { readNode, readNodes, readShadows } from '../cluster/inventory.ts';
import { ExitCode } from '../errors.ts';
import { printResult } from '../terminal/print.ts';
import type { CleanupOptions } from './command.ts';
import { decideCleanup, liftedBy } from './decide.ts';
import { requireStoppedController } from './stopped.ts';
import { cleanupView, isLeftOver, type NodeReport } from './view.ts';

const TRIES = 10;
const NODES_AT_ONCE = 20;

function pathOf({ metadata }: Shadow): string {
  return objectPath(Resources.shadows, metadata.name, metadata.namespace);
}

async function cleanNode(
  client: KubeClient,
  node: NodeView,
  shadow: Shadow | undefined,
  options: CleanupOptions,
  triesLeft = TRIES,
): Promise<NodeReport | undefined> {
  const { withdrawPermit, patch, ...left } = decideCleanup(node, shadow, options.force ?? false);
  try {
    if (!options.dryRun && withdrawPermit && shadow) {
      const { resourceVersion } = shadow.metadata;
      await client.patch(pathOf(shadow), { metadata: { resourceVersion }, spec: { permit: null } });
    }
    if (!options.dryRun && patch) await client.patch(objectPath(Resources.nodes, node.name), patch);
  } catch (error) {
    if (triesLeft === 1 || !(isConflict(error) || isNotFound(error))) throw error;
    const freshShadow = shadow && (await client.getOrUndefined<Shadow>(pathOf(shadow)));
    const freshNode = await readNode(client, node.name);
    return freshNode && cleanNode(client, freshNode, freshShadow, options, triesLeft - 1);
  }
  const lifted = [...(withdrawPermit ? ['permit'] : []), ...(patch ? liftedBy(patch) : [])];
  const report = { node: node.name, lifted, ...left };
  return lifted.length > 0 || isLeftOver(report) ? report : undefined;
}

export async function run(options: CleanupOptions, command: Command): Promise<void> {
  const connection = await connect(command);
  const { client } = connection;
  if (!options.dryRun) await requireStoppedController(connection);

  const shadows = new Map((await readShadows(client)).map((shadow) => [nodeNameOf(shadow.metadata.name), shadow]));
  const reports = await pLimit(NODES_AT_ONCE).map(await readNodes(client), (node) =>
    cleanNode(client, node, shadows.get(node.name), options),
  );
  const nodes = reports.filter((report) => report !== undefined);
  await printResult(options.output, { dryRun: options.dryRun ?? false, nodes }, cleanupView);
  if (nodes.some(isLeftOver)) process.exitCode = ExitCode.failed;
}
