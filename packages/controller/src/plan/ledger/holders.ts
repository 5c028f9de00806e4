import { timestamp } from '@brupop/models/primitives';
import type { NodeView } from '../../fleet/fleet.ts';
import type { Rules } from '../../policy/rules.ts';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import { departure } from '../obstacles.ts';
import type { Holder } from '../queue/budget.ts';

const DAY_MS = 24 * 3_600_000;
/** With no agent to vouch for it, a node counts as having joined if its readiness changed this long after its birth. */
const JOINING_MS = 120_000;
const MAX_OUTAGES = 1000;

export function slotHolders({ ledger }: Context, members: readonly Member[], policies: readonly Rules[]): Holder[] {
  return members.flatMap(({ node, rules, attempt }) => {
    const slot = ledger.slots[node.uid];
    if (!slot) return [];
    const original = policies.find(({ name }) => name === slot.policy) ?? rules;
    return { node, slot, policies: [rules, original], stuck: attempt?.hold !== undefined };
  });
}

/** Nodes that went NotReady by themselves use up budget for a while, and once a day at most. Notes them in the draft. */
export function outageHolders(context: Context, members: readonly Member[], fallback: Rules): Holder[] {
  const { ledger, fleet } = context;
  const recent = Object.entries(ledger.outages).filter(([, since]) => context.now < Date.parse(since) + DAY_MS);
  const outages = Object.fromEntries(recent.slice(-MAX_OUTAGES));
  const down = new Map<NodeView, Member | undefined>();
  for (const node of fleet.nodes.values()) {
    if (!node.ready && !(node.uid in ledger.slots) && !departure(node)) down.set(node, undefined);
  }
  for (const member of down.size > 0 ? members : []) {
    if (down.has(member.node)) down.set(member.node, member);
  }

  const holders: Holder[] = [];
  for (const [node, member] of down) {
    if (!hasJoined(node, member) || wasReleased(member)) continue;
    const since = outages[node.uid] ?? timestamp(node.readySince);
    if (context.elapsed(since, context.timeouts.outage)) continue;
    outages[node.uid] = since;
    holders.push({ node, policies: [member?.labelled ? member.rules : fallback], stuck: true });
  }
  ledger.outages = outages;
  return holders;
}

function hasJoined(node: NodeView, member: Member | undefined): boolean {
  return (
    member?.shadow?.status?.current_version !== undefined ||
    (node.bootId !== '' && node.readySince > node.createdAt + JOINING_MS)
  );
}

/** We took it down, and somebody has released its slot by hand. */
function wasReleased(member: Member | undefined): boolean {
  const { attempt } = member ?? {};
  if (!member || !attempt?.times.permitted || !attempt.times.ended || attempt.outcome === 'Succeeded') return false;
  return attempt.times.returned === undefined || member.node.readySince <= Date.parse(attempt.times.ended);
}
