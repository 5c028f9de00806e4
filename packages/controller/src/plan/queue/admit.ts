import type { Attempt } from '@brupop/models/attempt';
import type { Explanation } from '@brupop/models/reasons';
import { isStaged, isStaging, needsNoSlotYet } from '../attempt/attempt.ts';
import type { Context } from '../context.ts';
import { closedGate } from '../gates.ts';
import { takeSlot } from '../ledger/slots.ts';
import type { Member } from '../member.ts';
import type { Budget } from './budget.ts';
import { compareRank, type Ranked } from './order.ts';
import { isInstallable } from './target.ts';

/** Of each budget's queue, this many are told exactly what they wait for. */
const NEAR_FRONT = 12;
const MIN_STAGED_AHEAD = 3;

export interface Admission {
  /** Nodes that should begin to download. */
  toStage: Set<Member>;
  /** Why each node that could start did not get a slot. */
  refusals: Map<Member, Explanation>;
}

interface Line {
  waiting: number;
  downloads: number;
}

/** Walks the nodes that may start, or are about to hear of their release, in order, and gives a slot in the draft ledger to each staged node that the budget has room for. */
export function admit(
  context: Context,
  queue: readonly Ranked[],
  budget: Budget,
  suspects: ReadonlyMap<string, Explanation>,
): Admission {
  const admission: Admission = { toStage: new Set(), refusals: new Map() };
  const lines = new Map<string, Line>();
  // By budget: the best-ranked node that only lacks its check or its download, and has not had long for it.
  const expected = new Map<string, Ranked>();
  const expect = (pool: string, ranked: Ranked): unknown => expected.set(pool, expected.get(pool) ?? ranked);

  for (const ranked of queue) {
    const { member, target } = ranked.standing;
    if (target.version === undefined || !needsNoSlotYet(context, member)) continue;
    const { pool, limit } = budget.poolFor(member, target);
    // Each line can stall by itself, on a canary, a gate or a slow start, without holding up the others.
    const key = `${pool} ${member.rules.name} ${member.node.kind} ${target.version}`;
    const line = lines.get(key) ?? { waiting: 0, downloads: 0 };
    lines.set(key, line);
    if (!isInstallable(target)) {
      expect(pool, ranked);
      continue;
    }

    const { attempt } = member;
    const started =
      attempt && isStaging(attempt) && attempt.version === target.version && attempt.policy === member.rules.name;
    const staged = started && isStaged(member, attempt);
    const suspicion = suspects.get(target.version);
    const refusal = budget.refusal(member, target);
    const free = !suspicion && !refusal;
    const lastWord =
      free && staged ? (yieldTo(expected.get(pool), ranked) ?? gateRefusal(context, ranked, attempt)) : undefined;
    if (free && staged && !lastWord) {
      budget.add({
        node: member.node,
        policies: [member.rules],
        slot: takeSlot(context, member, attempt),
        stuck: false,
      });
      continue;
    }
    const exact = line.waiting < NEAR_FRONT ? (lastWord ?? refusal?.()) : undefined;
    admission.refusals.set(member, suspicion ?? exact ?? budget.queued(member, target));

    // Slow start doubles with each round, so an unproved release is not downloaded by twice a large budget at once.
    const nextRound = 2 * (1 + (context.ledger.releases[target.version]?.successes[member.node.kind] ?? 0));
    const ahead = Math.max(MIN_STAGED_AHEAD, 2 * Math.min(limit, nextRound));
    const begins = !started && line.waiting < ahead && line.downloads < ahead;
    if (begins) admission.toStage.add(member);
    if (begins || (started && !staged)) {
      line.downloads++;
      const overdue = started && context.elapsed(attempt.times.started, context.timeouts.overtake);
      if (!overdue && free) expect(pool, ranked);
    }
    line.waiting++;
  }
  return admission;
}

function yieldTo(expected: Ranked | undefined, ranked: Ranked): Explanation | undefined {
  if (!expected || compareRank(expected, ranked) >= 0) return undefined;
  return { reason: 'WaitingForSlot', message: `Waits for ${expected.standing.member.node.name}, which goes first.` };
}

/** A bad release may be what closed the gate, so a rollback does not wait at it. */
function gateRefusal(
  context: Context,
  { standing: { member, target } }: Ranked,
  attempt: Attempt,
): Explanation | undefined {
  if (target.purpose === 'Rollback') return undefined;
  return closedGate(context, member.rules.health.prometheus, Date.parse(attempt.times.started))?.explanation;
}
