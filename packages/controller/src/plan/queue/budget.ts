import { MAX_SLOTS, type Slot } from '@brupop/models/ledger';
import type { Explanation } from '@brupop/models/reasons';
import type { NodeView } from '../../fleet/fleet.ts';
import type { Rules } from '../../policy/rules.ts';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import { agentObstacle, departure } from '../obstacles.ts';
import { counted, listSome, MAX_NAMED, wholeSeconds } from '../wording.ts';
import { domainOf } from './order.ts';
import type { Target } from './target.ts';

/** A node that uses up budget: it holds a slot, or is down by itself. */
export interface Holder {
  node: NodeView;
  /** Its policy now and, if it has moved, the one under which it took the slot. It counts against both. */
  policies: Rules[];
  slot?: Slot;
  /** It is not expected to move on by itself. */
  stuck: boolean;
}

type Refusal = () => Explanation;

/** A slot that changes hands sooner than this is not worth a write to each shadow that waits. */
const NAME_HOLDER_AFTER_MS = 1_000;

const SHARED = '(shared)';
const EXPEDITED = '(expedited)';

function poolOf(rules: Rules): string {
  return rules.maxUnavailable ? rules.name : SHARED;
}

/** How many of a policy's nodes may be disrupted at once. */
export function limitOf(context: Context, { maxUnavailable }: Rules, nodes: number): number {
  if (!maxUnavailable) return context.fleet.defaults.max_concurrent;
  const limit =
    maxUnavailable.kind === 'count' ? maxUnavailable.count : Math.floor((nodes * maxUnavailable.percent) / 100);
  return Math.min(Math.max(limit, 1), MAX_SLOTS);
}

/** Who is disrupted, and whether one more may be. */
export class Budget {
  readonly #context: Context;
  readonly #sizes = new Map<Rules, number>();
  /** Nodes under a canary policy that are down or have lost their agent. */
  readonly #ailing: Member[];
  readonly #groups = new Map<string, Holder[]>();

  constructor(context: Context, members: readonly Member[], holders: readonly Holder[]) {
    this.#context = context;
    this.#ailing = members.filter(
      (member) =>
        member.rules.canary &&
        member.labelled &&
        !departure(member.node) &&
        (!member.node.ready || agentObstacle(member)),
    );
    for (const { rules, labelled } of members) this.#sizes.set(rules, (this.#sizes.get(rules) ?? 0) + Number(labelled));
    for (const holder of holders) this.add(holder);
  }

  add(holder: Holder): void {
    const { slot, policies } = holder;
    const keys = new Set([EXPEDITED, ...policies.map(poolOf), ...policies.map(({ name }) => `policy ${name}`)]);
    if (slot) keys.add(`release ${slot.version} ${slot.kind}`);
    if (slot && !slot.counted) keys.add(`canary ${slot.version} ${slot.policy}`);
    for (const key of keys) {
      const group = this.#groups.get(key) ?? [];
      group.push(holder);
      this.#groups.set(key, group);
    }
  }

  /** An expedited version has one budget for the whole cluster. */
  poolFor({ rules }: Member, target: Target): { pool: string; limit: number } {
    const { expedite } = this.#context;
    if (expedite && target.purpose === 'Expedite') return { pool: EXPEDITED, limit: expedite.maxUnavailable };
    return { pool: poolOf(rules), limit: limitOf(this.#context, rules, this.#sizes.get(rules) ?? 0) };
  }

  /** Whether the node cannot have a slot now. The words cost more than the answer, so they come on demand. */
  refusal(member: Member, target: Target & { version: string }): Refusal | undefined {
    const canary = target.purpose === 'Rollback' ? undefined : this.#canaryRefusal(member, target.version);
    return (
      canary ??
      this.#slotRefusal(member, target) ??
      this.#zoneRefusal(member) ??
      this.#slowStartRefusal(member, target.version)
    );
  }

  /** For the back of the queue. Naming holders that change with each update would rewrite every shadow each time. */
  queued(member: Member, target: Target & { version: string }): Explanation {
    const { pool, limit } = this.poolFor(member, target);
    const holders = this.#others(pool, member);
    const stalled = holders.length >= limit && holders.every((holder) => holder.stuck);
    const detail = stalled ? `; ${heldBy(holders)}` : ' behind other nodes';
    return { reason: 'WaitingForSlot', message: `Queued for ${target.version}${detail}.` };
  }

  #slotRefusal(member: Member, target: Target & { version: string }): Refusal | undefined {
    const { pool, limit } = this.poolFor(member, target);
    const holders = this.#others(pool, member);
    if (holders.length < limit && this.#others(EXPEDITED, member).length < MAX_SLOTS) return undefined;
    return () => {
      const lasting = holders.some(({ slot }) => !slot || this.#context.elapsed(slot.since, NAME_HOLDER_AFTER_MS));
      if (!lasting) return this.queued(member, target);
      return { reason: 'WaitingForSlot', message: `Queued for ${target.version}; ${heldBy(holders)}.` };
    };
  }

  #others(key: string, member: Member): readonly Holder[] {
    const group = this.#groups.get(key) ?? [];
    return member.slot ? group.filter(({ node }) => node !== member.node) : group;
  }

  #canaryRefusal(member: Member, version: string): Refusal | undefined {
    const { canary, name } = member.rules;
    if (!canary) return undefined;
    const proved = this.#context.ledger.releases[version]?.canaries[name];
    if (proved && proved.successes >= canary.nodes) {
      const ailing =
        proved.successes === canary.nodes &&
        this.#ailing.find(({ rules, node }) => rules === member.rules && node.version === version);
      if (ailing)
        return () => ({
          reason: 'WaitingForCanary',
          message: `The canary ${ailing.node.name} is not healthy on ${version}.`,
        });
      if (this.#context.elapsed(proved.soaking_since, canary.soakMs)) return undefined;
      const until = wholeSeconds(Date.parse(proved.soaking_since) + canary.soakMs);
      return () => ({ reason: 'WaitingForCanary', message: `The canary nodes soak ${version} until ${until}.` });
    }
    const trying = this.#others(`canary ${version} ${name}`, member);
    if ((proved?.successes ?? 0) + trying.length < canary.nodes) return undefined;
    return () => ({ reason: 'WaitingForCanary', message: `${version} is being tried on ${namesOf(trying)}.` });
  }

  #zoneRefusal(member: Member): Refusal | undefined {
    const { rules } = member;
    if (rules.topologyKey === undefined) return undefined;
    const own = domainOf(member);
    const other = this.#others(`policy ${rules.name}`, member).find(({ node }) => domainOf({ node, rules }) !== own);
    if (!other) return undefined;
    const domain = domainOf({ node: other.node, rules }) || 'unset';
    const message = `${other.node.name} is disrupted, and its ${rules.topologyKey} is ${domain}.`;
    return () => ({ reason: 'WaitingForZone', message });
  }

  #slowStartRefusal(member: Member, version: string): Refusal | undefined {
    const { kind } = member.node;
    const successes = this.#context.ledger.releases[version]?.successes[kind] ?? 0;
    const trying = this.#others(`release ${version} ${kind}`, member);
    if (trying.length <= successes) return undefined;
    return () => ({
      reason: 'SlowStart',
      message: `${version} has succeeded on ${counted(successes, 'node')} of this kind; ${heldBy(trying)}.`,
    });
  }
}

function namesOf(holders: readonly Holder[]): string {
  return listSome(holders.map(({ node, slot }) => (slot ? node.name : `${node.name} (NotReady)`)).sort());
}

/** Among many holders one changes at every moment, so only those that are stuck are named. */
function heldBy(holders: readonly Holder[]): string {
  if (holders.length <= MAX_NAMED)
    return `${holders.length === 1 ? 'the slot is' : 'slots are'} held by ${namesOf(holders)}`;
  const stuck = holders.filter((holder) => holder.stuck);
  return `${holders.length} slots are held${stuck.length > 0 ? `, among them by ${namesOf(stuck)}` : ''}`;
}
