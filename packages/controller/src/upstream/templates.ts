import type { KubeClient } from '@brupop/kube/client';
import { collectionPath, Resources } from '@brupop/kube/paths';
import type { Json, Stored } from '@brupop/kube/wire';
import { type Component, Label } from '@brupop/models/names';
import type { V1Container, V1PodTemplateSpec, V1ReplicaSet } from '@kubernetes/client-node';

export type Program = keyof typeof Component;
export const PROGRAMS: readonly Program[] = ['agent', 'apiserver', 'controller'];

export type PodTemplate = Json<V1PodTemplateSpec>;
export type Container = Json<V1Container>;

/** The pod template with which each of upstream's programs last ran. */
export type UpstreamTemplates = Partial<Record<Program, PodTemplate>>;

interface DaemonSetRevision {
  revision: number;
  data?: { spec?: { template?: PodTemplate } };
}

export function mainContainer(template: PodTemplate | undefined): Container | undefined {
  return template?.spec?.containers.find(({ name }) => name === 'brupop');
}

/** Upstream starts a binary named after the program; we start `node`. */
export function runsUpstream(template: PodTemplate | undefined, program: Program): boolean {
  return mainContainer(template)?.command?.[0]?.split('/').at(-1) === program;
}

/** Reads the workloads' revision history, which still has upstream's templates after ours have replaced them. */
export async function readUpstreamTemplates(client: KubeClient, namespace: string): Promise<UpstreamTemplates> {
  const options = { labelSelector: Label.component };
  const [replicaSets, daemonSets] = await Promise.all([
    client.list<Stored<V1ReplicaSet>>(collectionPath(Resources.replicaSets, namespace), options),
    client.list<DaemonSetRevision>(collectionPath(Resources.controllerRevisions, namespace), options),
  ]);
  const newestFirst = [
    ...replicaSets.map(({ metadata, spec }) => ({
      revision: Number(metadata.annotations?.['deployment.kubernetes.io/revision'] ?? 0),
      template: spec?.template,
    })),
    ...daemonSets.map(({ revision, data }) => ({ revision, template: data?.spec?.template })),
  ].sort((a, b) => b.revision - a.revision);

  const templates: UpstreamTemplates = {};
  for (const program of PROGRAMS) {
    const found = newestFirst.find(({ template }) => runsUpstream(template, program));
    if (found) templates[program] = found.template;
  }
  return templates;
}
