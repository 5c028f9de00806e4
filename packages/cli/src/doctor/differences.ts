import type { NodeView, PodView } from '@brupop/controller/fleet/fleet';
import { loadBalancerWaitOf, scheduleOf, type UpstreamSettings } from '@brupop/controller/upstream/settings';
import { nodeNameOf } from '@brupop/models/names';
import type { Shadow } from '@brupop/models/shadow';
import { counted, listed } from '../terminal/phrases.ts';
import { isLabelled, nodeList } from './coverage.ts';
import { change, type Finding, warning } from './finding.ts';

export interface UpstreamCluster {
  nodes: readonly NodeView[];
  shadows: readonly Shadow[];
  pods: readonly PodView[];
  /** `namespace/name` of each PodDisruptionBudget that has pods and allows no disruption. */
  tightBudgets: readonly string[];
}

export function settingsToKeep(settings: UpstreamSettings): Finding[] {
  const advice = 'Keep it with `brupop manifests --from-cluster`, or `helm upgrade --reset-then-reuse-values`.';
  const safeguards = [scheduleOf(settings), loadBalancerWaitOf(settings)].filter((each) => each !== undefined);
  const { maxConcurrent = '1' } = settings;
  return [
    ...safeguards.map((each) => warning(`Upstream has ${each}. An install without it starts paused.`, advice)),
    ...(maxConcurrent === '1'
      ? []
      : [
          warning(
            `Upstream has MAX_CONCURRENT_UPDATE ${maxConcurrent}. An install without it does one node at a time.`,
            advice,
          ),
        ]),
  ];
}

/** What will go differently for these very nodes and pods. */
export function differences({ nodes, shadows, pods, tightBudgets }: UpstreamCluster): Finding[] {
  const labelled = new Set(nodes.filter(isLabelled).map(({ name }) => name));
  const withAgent = new Set(pods.filter(({ component }) => component === 'agent').map(({ node }) => node));
  const underWay = new Set(
    shadows
      .filter(({ spec, status }) => spec.state !== 'Idle' || status?.current_state === 'ErrorReset')
      .map(({ metadata }) => nodeNameOf(metadata.name)),
  );
  const cordoned = nodes.filter(
    ({ name, unschedulable }) => unschedulable && labelled.has(name) && !underWay.has(name),
  );
  const evictable = pods.filter(
    ({ node, mirror, owner }) => labelled.has(node) && !mirror && owner?.kind !== 'DaemonSet',
  );

  const aboutNodes = (names: string[], text: string): Finding[] =>
    names.length > 0 ? [change(`${nodeList(names)}: ${text}`)] : [];
  const aboutPods = (found: PodView[], text: string, advice?: string): Finding[] => {
    const names = found.map(({ namespace, name }) => `${namespace}/${name}`);
    return found.length > 0 ? [change(`${counted(found.length, 'pod')} (${listed(names)}): ${text}`, advice)] : [];
  };

  return [
    ...aboutNodes([...underWay], 'in mid-update. The update will be taken over and finished.'),
    ...aboutNodes(
      [...labelled].filter((name) => !withAgent.has(name)),
      'labelled, but without an agent. Ours tolerates every taint, so updates will start there.',
    ),
    ...aboutNodes(
      cordoned.map(({ name }) => name),
      'cordoned by somebody else. No update will start there until that is lifted.',
    ),
    ...aboutPods(
      evictable.filter(({ owner }) => !owner),
      'no controller would bring it back, so its node will be passed over.',
      'To evict such pods as upstream does, set drain.barePods to Evict in a policy.',
    ),
    ...aboutPods(
      evictable.filter(({ doNotDisrupt }) => doNotDisrupt),
      'marked do-not-disrupt, so its node will be passed over.',
    ),
    ...(tightBudgets.length > 0
      ? [
          change(
            `No disruption is allowed by ${listed(tightBudgets)}. Those nodes will go last, and not stall the rest.`,
          ),
        ]
      : []),
    change('Each release starts on one node of each kind, and is halted if it fails.'),
    change('cert-manager is no longer needed. Logs are JSON unless set otherwise.'),
  ];
}
