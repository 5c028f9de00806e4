import { INTERFACE_VERSION, Label } from '@brupop/models/names';
import { shortName } from '../node-names.ts';
import { paragraph, sections, table } from '../terminal/layout.ts';
import { type Line, type Tone, toned } from '../terminal/line.ts';
import { CLASS_TONES, counted, listed, moment, number, roughly, sentence, versionChange } from '../terminal/phrases.ts';
import { reasonsView } from './reasons-view.ts';
import type { NodeSummary, Phase, Summary } from './summary.ts';

/** A larger fleet gets rows only for the nodes that have held a slot longest. */
const MAX_ROWS = 10;
const MAX_HOLDERS = 6;
const BAR_WIDTH = 40;

export const NO_LEADER =
  'No controller is leading, so nothing moves and this may be out of date. Run `brupop doctor` to see why.';
const RUNS_UPSTREAM =
  "This operator has never run here, so these are upstream's states. Run `brupop plan` to see what it would do.";

export interface StatusOptions {
  now: number;
  width: number;
  /** A row for every node. */
  all?: boolean;
}

const PHASE_TONES: Record<Phase, Tone> = {
  UpToDate: 'good',
  Updating: 'busy',
  RollingBack: 'warn',
  Waiting: 'bold',
  Blocked: 'warn',
  Paused: 'warn',
  Halted: 'bad',
  NoNodes: 'warn',
};

export function headline(summary: Summary): string {
  const to = summary.targets.length > 0 ? ` to ${listed(summary.targets)}` : '';
  const titles: Record<Phase, string> = {
    NoNodes: 'No node has opted in to updates',
    UpToDate: 'Up to date',
    Updating: `Updating${to}`,
    RollingBack: `Rolling back${to}`,
    Waiting: to ? `Waiting to update${to}` : 'Waiting',
    Blocked: to ? `Blocked on the way${to}` : 'Blocked',
    Paused: to ? `Paused on the way${to}` : 'Paused',
    Halted: 'Halted',
  };
  return titles[summary.phase];
}

export function progress({ upToDate, total }: Summary): string {
  return `${number(upToDate)} of ${counted(total, 'node')} up to date`;
}

function outlook({ phase, estimatedFinish, nextOpening }: Summary, now: number): string {
  if (phase === 'Waiting' && nextOpening) return `, next opening ${moment(Date.parse(nextOpening), now)}`;
  const left = estimatedFinish ? Date.parse(estimatedFinish) - now : 0;
  return (phase === 'Updating' || phase === 'RollingBack') && left >= 1000 ? `, about ${roughly(left)} left` : '';
}

function progressBar(summary: Summary, width: number): Line {
  const label = `  ${progress(summary)}`;
  const cells = Math.max(5, Math.min(BAR_WIDTH, width - label.length));
  const holders = summary.nodes.filter((node) => node.slotSince && node.class !== 'done');
  // Rounded down, so that the bar is full only when every node is done.
  const done = Math.floor((cells * summary.upToDate) / summary.total);
  const busy = Math.min(cells - done, Math.ceil((cells * holders.length) / summary.total));
  return [
    toned('good', '█'.repeat(done)),
    toned(holders.some((node) => node.class === 'failed') ? 'bad' : 'busy', '▒'.repeat(busy)),
    toned('dim', '░'.repeat(cells - done - busy)),
    label,
  ];
}

function overview(summary: Summary, { now, width }: StatusOptions): Line[] {
  const title = [toned(PHASE_TONES[summary.phase], headline(summary)), outlook(summary, now)];
  if (summary.total === 0) {
    return [
      title,
      'Label the nodes to update:',
      `  kubectl label node NODE ${Label.interfaceVersion}=${INTERFACE_VERSION}`,
    ];
  }
  const versions = Object.entries(summary.versions).map(
    ([version, count], index) => `${index === 0 ? counted(count, 'node') : number(count)} on ${version}`,
  );
  return [
    title,
    progressBar(summary, width),
    ...(versions.length > 0 ? paragraph(toned('dim', listed(versions, 6)), width) : []),
  ];
}

/** What holds for the whole cluster. */
export function notices(summary: Summary, now: number): { label: string; tone: Tone; text: string }[] {
  const { leader, paused, expedite } = summary;
  const found: ReturnType<typeof notices> = [];
  if (summary.disconnected) {
    found.push({
      label: 'Warning',
      tone: 'bad',
      text: 'Cannot watch the cluster, so this is out of date. Trying again.',
    });
  } else if (!leader) {
    const upstream = summary.total > 0 && summary.nodes.every((node) => node.policy === undefined);
    found.push({ label: 'Warning', tone: 'bad', text: upstream ? RUNS_UPSTREAM : NO_LEADER });
  }
  if (paused !== undefined)
    found.push({ label: 'Paused', tone: 'warn', text: `${sentence(paused)} To go on, run \`brupop resume\`.` });
  for (const { version, since, message, rollback_to } of summary.halts) {
    const back = rollback_to ? ` Its nodes go back to ${rollback_to}.` : '';
    const text = `${version}, ${roughly(now - Date.parse(since))} ago. ${sentence(message)}${back}`;
    found.push({ label: 'Halted', tone: 'bad', text });
  }
  if (expedite) {
    const pace = `${counted(expedite.maxUnavailable, 'node')} at a time`;
    const text = `${expedite.version}, ${pace}, until ${moment(Date.parse(expedite.expires), now)}.`;
    found.push({ label: 'Expedited', tone: 'busy', text });
  }
  return found;
}

function policiesView({ policies }: Summary, width: number): Line[] {
  if (policies.length < 2 && policies[0]?.phase !== 'Invalid') return [];
  const rows = policies.map(({ name, progress = '', phase, message = '' }) => [
    name,
    progress,
    toned(phase === 'Invalid' ? 'bad' : phase && PHASE_TONES[phase], phase ?? 'New'),
    phase === 'UpToDate' ? '' : message,
  ]);
  return table(rows, width, ['POLICY', 'DONE', 'PHASE', '']);
}

function nodesView({ nodes }: Summary, { now, width, all }: StatusOptions): Line[] {
  const heldFor = ({ slotSince }: NodeSummary): number => now - Date.parse(slotSince ?? '');
  const everyNode = all === true || nodes.length <= MAX_ROWS;
  const wanted = everyNode ? nodes : nodes.filter((node) => node.slotSince).sort((a, b) => heldFor(b) - heldFor(a));
  const shown = everyNode ? wanted : wanted.slice(0, MAX_HOLDERS);
  const rows = shown.map((node) => [
    shortName(node.name),
    versionChange(node.version, node.target),
    toned(CLASS_TONES[node.class], node.reason),
    node.slotSince ? roughly(heldFor(node)) : '',
  ]);
  const slotHeading = shown.some((node) => node.slotSince) ? 'SLOT HELD' : '';
  const hidden = wanted.length - shown.length;
  return [
    ...table(rows, width, ['NODE', 'VERSION', 'STATUS', slotHeading]),
    ...(hidden > 0 ? [[toned('dim', `and ${counted(hidden, 'more slot holder')}; --all lists every node`)]] : []),
  ];
}

/** Leaves out what the notices have said. */
function unexplained({ nodes, paused }: Summary): NodeSummary[] {
  return nodes
    .filter((node) => paused === undefined || node.reason !== 'Paused')
    .map((node) => (node.reason === 'Halted' ? { ...node, message: undefined } : node));
}

export function statusView(summary: Summary, options: StatusOptions): Line[] {
  const { now, width } = options;
  return sections(
    overview(summary, options),
    table(
      notices(summary, now).map(({ label, tone, text }) => [toned(tone, label), text]),
      width,
    ),
    policiesView(summary, width),
    nodesView(summary, options),
    reasonsView(unexplained(summary), width),
  );
}
