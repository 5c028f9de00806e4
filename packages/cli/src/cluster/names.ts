import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import type { KubeObject } from '@brupop/kube/wire';
import { nodeNameOf, shadowName } from '@brupop/models/names';
import { requireNode } from '../node-names.ts';
import type { Connection } from './connect.ts';

const NODE_NAME = /^[a-z0-9.-]+$/;
const METADATA_ONLY = { accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1' };

/** Nodes are those that have a shadow. */
export async function listNames({ client, namespace }: Connection, kind: 'node' | 'policy'): Promise<string[]> {
  const path = kind === 'node' ? collectionPath(Resources.shadows, namespace) : collectionPath(Resources.policies);
  const objects = await client.list<KubeObject>(path, { headers: METADATA_ONLY, pageSize: 1000 });
  return objects.map(({ metadata }) => (kind === 'node' ? nodeNameOf(metadata.name) : metadata.name));
}

export async function requireLabelledNode(connection: Connection, typed: string): Promise<string> {
  // A whole name needs no list of the fleet.
  const path = objectPath(Resources.shadows, shadowName(typed), connection.namespace);
  if (NODE_NAME.test(typed) && (await connection.client.getOrUndefined(path))) return typed;
  const names = await listNames(connection, 'node');
  return requireNode(typed, new Map(names.map((name) => [name, name])), 'labelled node');
}
