import type { NodeView } from '@brupop/controller/fleet/fleet';
import { nodeView, type WireNode } from '@brupop/controller/fleet/node-view';
import type { KubeClient } from '@brupop/kube/client';
import { isNotFound } from '@brupop/kube/errors';
import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import type { Shadow } from '@brupop/models/shadow';

// For the commands that have to work where the operator is missing, broken or half removed.

export async function readNodes(client: KubeClient): Promise<NodeView[]> {
  const nodes: NodeView[] = [];
  for await (const { items } of client.pages<WireNode>(collectionPath(Resources.nodes))) {
    nodes.push(...items.map((node) => nodeView(node)));
  }
  return nodes;
}

export async function readNode(client: KubeClient, name: string): Promise<NodeView | undefined> {
  const node = await client.getOrUndefined<WireNode>(objectPath(Resources.nodes, name));
  return node && nodeView(node);
}

/** Without a namespace, of all. None if their CRD is gone. */
export async function readShadows(client: KubeClient, namespace?: string): Promise<Shadow[]> {
  try {
    return await client.list<Shadow>(collectionPath(Resources.shadows, namespace), { pageSize: 1000 });
  } catch (error) {
    if (isNotFound(error)) return [];
    throw error;
  }
}
