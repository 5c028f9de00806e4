import type { Change } from '../facts.ts';
import type { World } from '../world.ts';
import { isReleasedByHand, newAttempt, nodeOf, type Rule } from './rule.ts';

/** The most lenient reading of the settings since an attempt began: the operator may have decided at any of them. */
interface Allowance {
  policy: string;
  limit: number;
  /** The policy has had a budget of its own, so other policies' nodes do not count. */
  separate: boolean;
}

/** Anything but a count or a percentage, such as `unlimited`, sets no limit that the referee could check. */
function limitOf(setting: string, nodes: number): number {
  const [, amount, percent] = /^\s*(\d+)\s*(%?)\s*$/.exec(setting) ?? [];
  if (amount === undefined) return Infinity;
  return percent ? Math.max(1, Math.floor((Number(amount) * nodes) / 100)) : Number(amount);
}

/** How many nodes of a policy may be disrupted at once, at most. */
export function budgetOf(world: World, policy: string): number {
  const own = world.policies.get(policy)?.maxUnavailable;
  const settings = own === undefined ? [...world.budgetSettings.values()] : [own];
  const limits = settings.map((setting) => limitOf(setting, world.nodes.size));
  if (own === undefined && limits.length === 0) limits.push(world.ledger?.defaultBudget ?? 1);
  return Math.max(...limits, world.ledger?.expediteBudget ?? 1);
}

function widen(allowance: Allowance, world: World): Allowance {
  allowance.limit = Math.max(allowance.limit, world.blind ? Infinity : budgetOf(world, allowance.policy));
  allowance.separate ||= world.policies.get(allowance.policy)?.maxUnavailable !== undefined;
  return allowance;
}

function changesSettings(change: Change): boolean {
  if (change.kind === 'pod') return change.after?.budgetSetting !== undefined;
  if (change.kind === 'ledger') return change.after?.expediteBudget !== change.before?.expediteBudget;
  return change.kind === 'policy';
}

function isCordonedByOperator(change: Change, world: World): boolean {
  if (change.kind !== 'node' || change.before?.marks.includes('cordon') !== false) return false;
  return change.after?.marks.includes('cordon') === true && world.operatorWrote(change.revision, 'unschedulable');
}

function isDisrupted(world: World, name: string): boolean {
  const node = world.nodes.get(name);
  if (!node) return false;
  const isCordoned = node.marks.includes('cordon') && node.recorded.includes('cordon');
  return isCordoned || world.shadows.get(name)?.rebooting === node.bootId;
}

/** Promise 2, judged by the cordons on the Nodes and never by the operator's own count of slots. */
export function withinBudget(): Rule {
  const allowances = new Map<string, Allowance>();
  const disrupted = new Map<string, Allowance>();
  return function* (change, world) {
    if (changesSettings(change)) for (const allowance of allowances.values()) widen(allowance, world);
    const node = nodeOf(change);
    if (node === undefined || change.kind === 'pod') return;
    const attempt = newAttempt(change);
    if (attempt) allowances.set(node, widen({ policy: attempt.policy, limit: 1, separate: false }, world));
    if (isReleasedByHand(change) || !isDisrupted(world, node)) disrupted.delete(node);
    if (!isCordonedByOperator(change, world)) return;

    const mine = widen(allowances.get(node) ?? { policy: 'default', limit: 1, separate: false }, world);
    disrupted.set(node, mine);
    const sharing = [...disrupted]
      .filter(([, other]) => other.policy === mine.policy || !(mine.separate || other.separate))
      .map(([name]) => name);
    if (sharing.length > mine.limit) {
      yield { promise: 2, message: `${sharing.join(', ')} were disrupted at once, on a budget of ${mine.limit}.` };
    }
  };
}
