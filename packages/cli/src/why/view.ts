import type { ReasonClass } from '@brupop/models/reasons';
import { shortName } from '../node-names.ts';
import { paragraph, sections, table } from '../terminal/layout.ts';
import { type Line, toned } from '../terminal/line.ts';
import { CLASS_TONES, moment, number, roughly, sentence, versionChange } from '../terminal/phrases.ts';
import type { Link, NodeExplanation } from './explain.ts';

const STANDINGS: Record<ReasonClass, string> = {
  done: 'is up to date',
  working: 'is being updated',
  waiting: 'is waiting, and will go ahead by itself',
  blocked: 'is held back until something changes',
  failed: 'has failed to update',
};

function facts(
  { policy, version, target, queue, slotSince, lastAttempt: last }: NodeExplanation,
  now: number,
): string[][] {
  const rows = {
    Version: version && versionChange(version, target),
    Policy: policy,
    Queue: queue && `${number(queue.position)} of ${number(queue.length)}`,
    Slot: slotSince && `held for ${roughly(now - Date.parse(slotSince))}`,
    'Last try':
      last &&
      `${versionChange(last.from_version, last.version)} ${last.outcome?.toLowerCase() ?? ''}` +
        `${last.cause ? ` (${last.cause})` : ''}, ${moment(Date.parse(last.times.ended ?? last.times.started), now)}`,
  };
  return Object.entries(rows).flatMap(([label, value]) => (value ? [[label, value]] : []));
}

function linkView({ reason, class: kind, message, cause, advice }: Link, lead: string, width: number): Line[] {
  const margin = ' '.repeat(lead.length);
  return [
    [toned('dim', lead), toned(CLASS_TONES[kind] ?? 'bold', reason)],
    ...[message, cause].flatMap((text) => (text ? paragraph(sentence(text), width, margin) : [])),
    ...(advice ? paragraph(advice, width, [margin, toned('bold', 'Next: ')]) : []),
  ];
}

export function whyView(explanation: NodeExplanation, now: number, width: number): Line[] {
  const { node, reasons } = explanation;
  // A node that waits now and is blocked after that will not go ahead by itself.
  const first = reasons[0]?.class ?? 'waiting';
  const kind = first === 'waiting' && reasons.some((link) => link.class === 'blocked') ? 'blocked' : first;
  return sections(
    paragraph(toned(CLASS_TONES[kind] ?? 'bold', `${shortName(node)} ${STANDINGS[kind]}.`), width),
    table(
      facts(explanation, now).map(([label = '', value = '']) => [toned('dim', label), value]),
      width,
    ),
    ...reasons.map((link, index) => linkView(link, index === 0 ? 'Now   ' : 'Then  ', width)),
  );
}
