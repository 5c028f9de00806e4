import { newPermit, type Rule } from './rule.ts';

/** Promise 3. A permit ends one boot, so an attempt with permits for only one boot reboots only once. */
export function oneBootPerAttempt(): Rule {
  const lastPermits = new Map<string, { attempt: string; bootId: string }>();
  return function* (change, world) {
    const permit = newPermit(change);
    if (!permit) return;
    const last = lastPermits.get(permit.node);
    lastPermits.set(permit.node, permit);
    if (last?.attempt !== permit.attempt || last.bootId === permit.bootId) return;
    if (world.hosts.boot(last.bootId)?.rebootAsked !== undefined) {
      yield { promise: 3, message: `${permit.node} was permitted a second reboot in attempt ${permit.attempt}.` };
    }
  };
}

/** Promise 3. */
export const successIsReal: Rule = function* (change, world) {
  if (change.kind !== 'shadow' || change.after?.attempt?.outcome !== 'Succeeded') return;
  const { node, attempt } = change.after;
  if (change.before?.attempt?.id === attempt.id && change.before.attempt.outcome === 'Succeeded') return;
  const sameBoot = !attempt.inherited && world.nodes.get(node)?.bootId === attempt.bootId;
  if (sameBoot || world.hosts.hasRun(node, attempt.version) === false) {
    const truth = sameBoot ? 'it had not rebooted' : 'its host never ran that version';
    yield { promise: 3, message: `The update of ${node} to ${attempt.version} was called a success, but ${truth}.` };
  }
};
