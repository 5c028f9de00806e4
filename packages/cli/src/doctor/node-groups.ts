import type { NodeView } from '@brupop/controller/fleet/fleet';
import type { Shadow } from '@brupop/models/shadow';
import { compare, gt } from 'semver';
import { counted } from '../terminal/phrases.ts';
import { type Finding, ok, warning } from './finding.ts';

const GROUP_LABELS = ['eks.amazonaws.com/nodegroup', 'karpenter.sh/nodepool', 'alpha.eksctl.io/nodegroup-name'];

interface Launch {
  group: string;
  /** Only nodes of one kind and one policy should run the same version. */
  peers: string;
  createdAt: number;
  /** It was launched with this version or an older one. */
  launched: string;
  running: string;
  runningSince: number;
}

function launchOf(node: NodeView, shadow: Shadow | undefined): Launch[] {
  if (!shadow || !node.version) return [];
  const { attempt, previous_version: previous } = shadow.spec;
  const [launched = node.version] = [node.version, attempt?.from_version, previous]
    .filter((version) => version !== undefined)
    .sort(compare);
  const name = GROUP_LABELS.map((label) => node.labels[label]).find(Boolean);
  const updatedAt = attempt?.times.ended === undefined ? Infinity : Date.parse(attempt.times.ended);
  return [
    {
      group: name === undefined ? 'Outside any named group, the' : `In ${name}, the`,
      peers: `${node.kind} ${shadow.status?.policy ?? ''}`,
      createdAt: node.createdAt,
      launched,
      running: node.version,
      runningSince: launched === node.version ? node.createdAt : updatedAt,
    },
  ];
}

/** A group is behind if its newest node joined on an older version than its peers were running by then. */
export function checkNodeGroups(nodes: readonly NodeView[], shadows: ReadonlyMap<string, Shadow>): Finding[] {
  const launches = nodes.flatMap((node) => launchOf(node, shadows.get(node.name)));
  const newest = new Map(launches.toSorted((a, b) => a.createdAt - b.createdAt).map((each) => [each.group, each]));

  const findings = [...newest.values()].flatMap(({ group, peers, createdAt, launched }) => {
    const ahead = launches
      .filter((other) => other.peers === peers && other.runningSince < createdAt && gt(other.running, launched))
      .map(({ running }) => running)
      .sort(compare);
    const latest = ahead.at(-1);
    if (latest === undefined) return [];
    return warning(
      `${group} newest node joined on ${launched}, when ${counted(ahead.length, 'other node')} already ran up to ${latest}.`,
      'Move the AMI forward, or each new node is drained soon after it joins.',
    );
  });
  return findings.length > 0 ? findings : [ok("No group's newest node joined on an outdated image.")];
}
