import type { ReasonClass } from '@brupop/models/reasons';
import { shortName } from '../node-names.ts';
import { paragraph } from '../terminal/layout.ts';
import { type Line, toned } from '../terminal/line.ts';
import { adviceFor, CLASS_TONES, counted, listed, sentence } from '../terminal/phrases.ts';

export interface Standing {
  name: string;
  reason: string;
  class: ReasonClass;
  message?: string;
}

const URGENCY: ReasonClass[] = ['failed', 'blocked', 'working', 'waiting'];

function groupView(group: readonly [Standing, ...Standing[]], width: number): Line[] {
  const [first] = group;
  const who =
    group.length > 3
      ? `${counted(group.length, 'node')}, such as ${shortName(first.name)}`
      : listed(group.map(({ name }) => shortName(name)));
  const shared = group.every(({ message }) => message === first.message);
  const needsPerson = first.class === 'blocked' || first.class === 'failed';
  const advice = needsPerson ? adviceFor(first.reason, shortName(first.name)) : undefined;
  return [
    ...paragraph(who, width, [toned(CLASS_TONES[first.class] ?? 'bold', first.reason), '  ']),
    ...(first.message
      ? paragraph(sentence(shared ? first.message : `${shortName(first.name)}: ${first.message}`), width, '  ')
      : []),
    ...(advice ? paragraph(toned('dim', advice), width, [toned('dim', '  Next: ')]) : []),
  ];
}

/** A few lines for each reason, whatever the number of nodes, with the most urgent first. */
export function reasonsView(nodes: readonly Standing[], width: number): Line[] {
  const groups = new Map<string, [Standing, ...Standing[]]>();
  for (const node of nodes) {
    if (node.class === 'done') continue;
    const group = groups.get(node.reason);
    if (group) group.push(node);
    else groups.set(node.reason, [node]);
  }
  return [...groups.values()]
    .sort(([a], [b]) => URGENCY.indexOf(a.class) - URGENCY.indexOf(b.class) || a.reason.localeCompare(b.reason))
    .flatMap((group) => groupView(group, width));
}
