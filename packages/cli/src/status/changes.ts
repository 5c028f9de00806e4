import { shortName } from '../node-names.ts';
import { versionChange } from '../terminal/phrases.ts';
import type { NodeSummary, Summary } from './summary.ts';
import { headline, notices, progress } from './view.ts';

/** When more nodes than this change alike at once, as when a release appears, one line counts them. */
const MAX_ALIKE = 5;
/** Their message is the same for every node, and has a line of its own. */
const SAID_ONCE = ['Paused', 'Halted'];

function nodeLines(changed: readonly NodeSummary[]): string[] {
  const reasons = [...new Set(changed.map((node) => node.reason))];
  return reasons.flatMap((reason) => {
    const alike = changed.filter((node) => node.reason === reason);
    if (alike.length > MAX_ALIKE) return `${alike.length} nodes  ${reason}`;
    return alike.map((node) => {
      const needsPerson = (node.class === 'blocked' || node.class === 'failed') && !SAID_ONCE.includes(node.reason);
      const detail = needsPerson && node.message ? node.message : versionChange(node.version, node.target);
      return `${shortName(node.name)}  ${reason}  ${detail}`;
    });
  });
}

/** What is new in `after`, as lines for a log. */
export function changesBetween(before: Summary | undefined, after: Summary, now: number): string[] {
  const overall = (summary: Summary): string[] => [
    ...notices(summary, now).map(({ label, text }) => `${label}: ${text}`),
    `${headline(summary)}: ${progress(summary)}`,
  ];
  const said = new Set(before ? overall(before) : []);
  const reasons = new Map(before?.nodes.map((node) => [node.name, node.reason]));
  const changed = after.nodes.filter((node) => node.reason !== (reasons.get(node.name) ?? 'UpToDate'));
  return [...nodeLines(changed), ...overall(after).filter((line) => !said.has(line))];
}
