import { KubeClient } from '@brupop/kube/client';
import { DEFAULT_NAMESPACE, FieldManager } from '@brupop/models/names';
import type { Command } from 'commander';
import { type ClusterFlags, clusterFlags } from '../flags.ts';

export interface Connection {
  client: KubeClient;
  /** The operator's. The context's own is where the user works, which is seldom where the operator is. */
  namespace: string;
  /** The kubeconfig's name for the cluster, to say which one a command has changed. */
  context: string;
}

export async function connectWith({ kubeconfig, context, namespace }: ClusterFlags): Promise<Connection> {
  const { kubeconfigCredentials } = await import('@brupop/kube/kubeconfig');
  const credentials = kubeconfigCredentials({ kubeconfig, context });
  return {
    client: new KubeClient({ credentials, fieldManager: FieldManager.cli }),
    namespace: namespace ?? DEFAULT_NAMESPACE,
    context: credentials.context,
  };
}

export function connect(command: Command): Promise<Connection> {
  return connectWith(clusterFlags(command));
}
