import type { OperatorWrite } from '../audit.ts';
import type { Violation } from '../facts.ts';
import type { Rule } from './rule.ts';

/** What a write for an agent may name: which object it means, and the agent's part of the status. */
const AGENT_FIELD =
  /^\/(apiVersion|kind|metadata\/(name|namespace|uid|resourceVersion)|status\/(current_version|target_version|host|claim))(\/|$)/;

/** The paths that a JSON patch changes, or the first two levels of any other body. */
function fieldsOf(request: unknown): string[] {
  if (Array.isArray(request)) {
    return (request as { op: string; path: string }[]).filter(({ op }) => op !== 'test').map(({ path }) => path);
  }
  return Object.entries(request ?? {}).flatMap(([key, value]: [string, unknown]) =>
    typeof value === 'object' && value ? Object.keys(value).map((inner) => `/${key}/${inner}`) : [`/${key}`],
  );
}

export function describeWrite({ account, verb, resource, name }: OperatorWrite): string {
  return `${account}: ${verb} ${resource} ${name}`;
}

/** Promises 1 and 8, as far as one write can break them. */
export function* judgeWrite(write: OperatorWrite): Iterable<Violation> {
  const { account, verb, resource } = write;
  if ((resource === 'pods' && verb.startsWith('delete')) || resource.startsWith('poddisruptionbudgets')) {
    yield { promise: 1, message: `A write went around the eviction API (${describeWrite(write)}).` };
  }
  if (account.includes('controller')) return;
  const foreign = fieldsOf(write.request).filter((field) => !AGENT_FIELD.test(field));
  if (resource !== 'bottlerocketshadows/status' || foreign.length > 0) {
    const what = [describeWrite(write), ...foreign].join(' ');
    yield { promise: 8, message: `A write for an agent went beyond the agent's own fields (${what}).` };
  }
}

/** Promise 8. A boot ID shows which host a report really came from. */
export const reportsAreOwn: Rule = function* (change, world) {
  if (change.kind !== 'shadow' || !change.after?.reportedBootId) return;
  const { node, reportedBootId } = change.after;
  const author = world.hosts.boot(reportedBootId)?.node ?? node;
  if (author !== node && change.before?.reportedBootId !== reportedBootId) {
    yield { promise: 8, message: `A report from ${author} was written to the shadow of ${node}.` };
  }
};
