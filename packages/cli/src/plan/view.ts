import { shortName } from '../node-names.ts';
import { reasonsView } from '../status/reasons-view.ts';
import { paragraph, sections, table } from '../terminal/layout.ts';
import { type Line, toned } from '../terminal/line.ts';
import {
  CLASS_TONES,
  counted,
  listed,
  moment,
  naturalOrder,
  number,
  roughly,
  sentence,
  versionChange,
} from '../terminal/phrases.ts';
import type { PlannedPolicy, PlanReport } from './report.ts';

export interface PlanViewOptions {
  now: number;
  width: number;
  all?: boolean;
}

const MAX_NODES = 15;
const MAX_WORKLOADS = 8;

function more(hidden: number, noun: string): Line[] {
  return hidden > 0 ? [[toned('dim', `and ${counted(hidden, `more ${noun}`)}; --all lists them`)]] : [];
}

function headline({ total, upToDate, nodes }: PlanReport): string {
  if (total === 0) return 'No node has opted in to updates.';
  if (nodes.length === 0) return `Nothing to do: ${number(total)} of ${counted(total, 'node')} up to date.`;
  const going = nodes.filter((node) => node.position);
  const targets = listed([...new Set(going.flatMap((node) => node.target ?? []))]);
  const parts = [
    going.length > 0 && `${number(going.length)} would go to ${targets}`,
    nodes.length > going.length && `${number(nodes.length - going.length)} held back`,
    upToDate > 0 && `${number(upToDate)} up to date`,
  ];
  return `Of ${counted(total, 'node')}: ${parts.filter(Boolean).join(', ')}.`;
}

function timing(policy: PlannedPolicy, othersShare: boolean, now: number): string {
  const { error, going, maxUnavailable, secondsPerNode, measured, expectedSeconds, nextOpening, nextClosing } = policy;
  if (error) return sentence(`Invalid, so its nodes stop: ${error}`);
  const start = nextOpening ? Date.parse(nextOpening) : now;
  const open = nextClosing ? Date.parse(nextClosing) - start : Infinity;
  const each = `${roughly(secondsPerNode * 1000)} a node${measured ? ', as measured' : ', a guess until one is measured'}`;
  return [
    `${counted(going, 'node')}, ${number(maxUnavailable)} at a time: about ${roughly(expectedSeconds * 1000)} (${each}).`,
    othersShare && policy.sharedBudget && 'It shares that budget with other policies, so it may take longer.',
    nextOpening && `Starts ${moment(start, now)}.`,
    open < expectedSeconds * 1000 && `The window then shuts after ${roughly(open)}, so it needs more than one.`,
    policy.gates > 0 && 'Its Prometheus gates are taken to be open.',
  ]
    .filter(Boolean)
    .join(' ');
}

function policiesView({ policies }: PlanReport, { now, width }: PlanViewOptions): Line[] {
  const shown = policies.filter(({ going, error }) => going > 0 || error);
  const othersShare = shown.filter(({ sharedBudget, going }) => sharedBudget && going > 0).length > 1;
  const rows = shown.map((policy) => [
    policy.name,
    toned(policy.error ? 'bad' : undefined, timing(policy, othersShare, now)),
  ]);
  return table(rows, width, ['POLICY', 'EXPECTED']);
}

function orderView({ nodes }: PlanReport, { width, all }: PlanViewOptions): Line[] {
  const shown = all ? nodes : nodes.slice(0, MAX_NODES);
  const rows = shown.map((node) => [
    toned('dim', node.position ? String(node.position) : '-'),
    shortName(node.name),
    versionChange(node.version, node.target),
    String(node.pods.length),
    toned(CLASS_TONES[node.class], node.reason),
  ]);
  return [
    ...table(rows, width, ['#', 'NODE', 'VERSION', 'PODS', 'STATUS']),
    ...more(nodes.length - shown.length, 'node'),
  ];
}

function workloadsView({ nodes }: PlanReport, { width, all }: PlanViewOptions): Line[] {
  const workloads = new Map<string, { pods: number; blockedBy?: string }>();
  for (const { workload, blockedBy } of nodes.flatMap((node) => (node.position ? node.pods : []))) {
    const before = workloads.get(workload);
    workloads.set(workload, { pods: (before?.pods ?? 0) + 1, blockedBy: blockedBy ?? before?.blockedBy });
  }
  const sorted = [...workloads].sort(
    ([nameA, a], [nameB, b]) =>
      Number(!a.blockedBy) - Number(!b.blockedBy) || b.pods - a.pods || naturalOrder(nameA, nameB),
  );
  const shown = all ? sorted : sorted.slice(0, MAX_WORKLOADS);
  const lines = shown.flatMap(([name, { pods, blockedBy }]): Line[] => [
    [number(pods).padStart(6), '  ', name],
    ...(blockedBy
      ? paragraph(toned('warn', `PodDisruptionBudget ${blockedBy} allows no disruption now.`), width, ' '.repeat(8))
      : []),
  ]);
  return lines.length > 0
    ? [[toned('dim', '  PODS  TO BE MOVED')], ...lines, ...more(sorted.length - shown.length, 'workload')]
    : [];
}

export function planView(report: PlanReport, options: PlanViewOptions): Line[] {
  // The order already says who is under way and who queues.
  const obstacles = report.nodes.filter((node) => node.class !== 'working' && node.reason !== 'WaitingForSlot');
  return sections(
    paragraph(toned('bold', headline(report)), options.width),
    policiesView(report, options),
    orderView(report, options),
    workloadsView(report, options),
    reasonsView(obstacles, options.width),
    [[toned('dim', 'This is a preview; nothing was changed.')]],
  );
}
