import { collectionPath, Resources } from '@brupop/kube/paths';
import type { Stored } from '@brupop/kube/wire';
import { Component, Label } from '@brupop/models/names';
import type { CoreV1Event, V1DaemonSet, V1Pod } from '@kubernetes/client-node';
import type { Connection } from '../cluster/connect.ts';
import type { AgentEvidence } from './agent-absence.ts';

/** A DaemonSet pins each pod to its node by affinity, and leaves the binding to the scheduler. */
function isMeantFor({ spec }: Stored<V1Pod>, node: string): boolean {
  const terms = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  return terms.some(({ matchFields = [] }) => matchFields.some(({ values }) => values?.includes(node)));
}

export async function readAgentEvidence({ client, namespace }: Connection, node: string): Promise<AgentEvidence> {
  const labelSelector = `${Label.component}=${Component.agent}`;
  const podsOn = (name: string): Promise<Stored<V1Pod>[]> =>
    client.list(collectionPath(Resources.pods, namespace), { labelSelector, fieldSelector: `spec.nodeName=${name}` });
  const [[daemonSet], [bound], unbound, events] = await Promise.all([
    client.list<Stored<V1DaemonSet>>(collectionPath(Resources.daemonSets, namespace), { labelSelector }),
    podsOn(node),
    podsOn(''),
    client.list<Stored<CoreV1Event>>(collectionPath(Resources.events, namespace), {
      fieldSelector: 'involvedObject.kind=DaemonSet,reason=FailedCreate',
    }),
  ]);
  const refusal = events
    .filter(({ involvedObject }) => involvedObject.uid === daemonSet?.metadata.uid)
    .sort((a, b) => (a.lastTimestamp ?? '').localeCompare(b.lastTimestamp ?? ''))
    .at(-1);
  return {
    namespace,
    daemonSet,
    pod: bound ?? unbound.find((pod) => isMeantFor(pod, node)),
    refusal: refusal?.message?.replace(/^Error creating: /, ''),
  };
}
