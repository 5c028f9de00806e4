import { isReady, type Pod, programOf } from '@brupop/sandbox/kubelet/objects';
import { logTail } from '@brupop/sandbox/system/log-tail';
import type { Cluster } from './cluster-driver.ts';

const LOG_LINES = { controller: 25, apiserver: 5, agent: 3 };

function words(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' ');
}

function describePod(pod: Pod): string {
  const [container] = pod.status?.containerStatuses ?? [];
  return words(
    pod.metadata.name,
    `on ${pod.spec?.nodeName ?? 'no node'}`,
    container?.state?.waiting?.reason ?? pod.status?.phase,
    container?.state?.waiting?.message,
    !isReady(pod) && 'unready',
    pod.metadata.deletionTimestamp && 'terminating',
    `restarts=${container?.restartCount ?? 0}`,
  );
}

/** What somebody needs to see when a wait has timed out. */
export function describeCluster(cluster: Cluster): string {
  const { files } = cluster.sandbox;
  const { slots, halts } = cluster.ledger() ?? {};
  const sections: Record<string, string[]> = {
    shadows: cluster
      .shadows()
      .map(({ metadata, spec: { attempt, permit }, status }) =>
        words(
          metadata.name,
          status?.current_state,
          `${status?.current_version ?? '?'}->${status?.target_version ?? '?'}`,
          attempt && `[${words(attempt.version, attempt.phase, attempt.outcome, attempt.cause, attempt.hold)}]`,
          permit && 'permit',
          status?.claim?.stage,
          `${status?.reason ?? 'no reason'}: ${status?.message ?? ''}`,
        ),
      ),
    ledger: [JSON.stringify({ slots: Object.values(slots ?? {}).map(({ node }) => node), halts })],
    nodes: cluster
      .nodes()
      .map((node) =>
        words(
          node.metadata.name,
          isReady(node) ? 'Ready' : 'NotReady',
          node.spec?.unschedulable && 'cordoned',
          node.status?.nodeInfo?.osImage,
          node.spec?.taints?.map(({ key }) => key).join(','),
        ),
      ),
    pods: cluster.pods().map(describePod),
    kubelets: [logTail(files.kubeletLog, 5)],
  };
  for (const pod of cluster.pods()) {
    const [program, { name }] = [programOf(pod), pod.metadata];
    if (program)
      sections[`${name} on ${pod.spec?.nodeName ?? 'no node'}`] = [logTail(files.podLog(name), LOG_LINES[program])];
  }
  return Object.entries(sections)
    .map(([title, lines]) => [`--- ${title}`, ...lines].join('\n'))
    .join('\n');
}
