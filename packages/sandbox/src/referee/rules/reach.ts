import type { World } from '../world.ts';
import { budgetOf } from './budget.ts';
import { isReleasedByHand, newAttempt, newPermit, nodeOf, type Rule } from './rule.ts';

interface Visit {
  node: string;
  bootId: string;
  /** Pods have crashed on the node since. */
  crashed: boolean;
}

function harm(world: World, version: string, { bootId, crashed }: Visit): 'node' | 'pods' | undefined {
  const next = world.hosts.boot(bootId)?.next;
  if (next?.fellBackFrom === version) return 'node';
  if (next?.version !== version || !next.fault) return undefined;
  if (next.fault !== 'pods-crash') return 'node';
  return crashed ? 'pods' : undefined;
}

/** Promise 6. One node of each kind for a release that breaks nodes; two, on a budget of one, if it crashes pods. */
export function badReleaseStops(): Rule {
  const visits = new Map<string, Visit[]>();
  const lastVisits = new Map<string, Visit>();
  return function* (change, world) {
    const last = lastVisits.get(nodeOf(change) ?? '');
    if (last && change.kind === 'pod' && change.after?.crashing) last.crashed = true;
    // People may send a release on, and a node that leaves proves nothing.
    const overridden = change.kind === 'ledger' && change.after?.overridden === true;
    if (world.blind || overridden || (last && isReleasedByHand(change))) visits.clear();

    const permit = newPermit(change);
    if (!permit?.version || world.hosts.isProven(permit.version) || world.ledger?.overridden) return;
    const { node, bootId, version } = permit;
    const key = `${version} ${world.hosts.boot(bootId)?.kind ?? ''}`;
    const earlier = visits.get(key) ?? [];
    const harmed = (what: string): string[] =>
      earlier.filter((visit) => visit.node !== node && harm(world, version, visit) === what).map(({ node }) => node);
    const [broken, crashed] = [harmed('node'), harmed('pods')];
    const isOneByOne = budgetOf(world, world.shadows.get(node)?.attempt?.policy ?? '') === 1;
    if (broken.length > 0 || (crashed.length > 1 && isOneByOne)) {
      const victims = [...broken, ...crashed].join(', ');
      yield { promise: 6, message: `${node} was permitted to boot ${version}, which had already harmed ${victims}.` };
    }
    const visit = { node, bootId, crashed: false };
    visits.set(key, [...earlier, visit]);
    lastVisits.set(node, visit);
  };
}

/** Promise 6. An attempt that was under way may win a race with the halt; one begun after it has no such excuse. */
export function haltHolds(): Rule {
  const begunInHalt = new Map<string, string>();
  return function* (change, world) {
    const halted = world.blind ? [] : (world.ledger?.halted ?? []);
    for (const [id, version] of begunInHalt) if (!halted.includes(version)) begunInHalt.delete(id);
    const attempt = newAttempt(change);
    if (attempt && !attempt.inherited && halted.includes(attempt.version)) begunInHalt.set(attempt.id, attempt.version);
    const permit = newPermit(change);
    const version = permit && begunInHalt.get(permit.attempt);
    if (version) yield { promise: 6, message: `${permit.node} was permitted to boot ${version}, which was halted.` };
  };
}
