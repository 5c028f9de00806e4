import type { Policy } from '@brupop/models/policy';
import type { PolicyStatus } from '@brupop/models/policy-status';
import { type Explanation, REASONS } from '@brupop/models/reasons';
import type { Rules } from '../../policy/rules.ts';
import type { Context } from '../context.ts';
import { policyStops } from '../obstacles.ts';
import { limitOf } from '../queue/budget.ts';
import { nextOpening } from '../queue/opening.ts';
import { sameWhenStored } from '../same.ts';
import type { PolicyVerdict, Verdict } from '../types.ts';
import { newestFirst } from '../versions.ts';
import { counted, listSome, wholeSeconds } from '../wording.ts';
import { conditionsFrom } from './conditions.ts';
import { estimateFinish } from './estimate.ts';

const MAX_LISTED = 20;

type Phase = NonNullable<PolicyStatus['phase']>;

function countBy(
  verdicts: readonly Verdict[],
  keyOf: (verdict: Verdict) => string | undefined,
): Record<string, number> {
  const counts = new Map<string, number>();
  for (const verdict of verdicts) {
    const key = keyOf(verdict);
    if (key !== undefined) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return Object.fromEntries(counts);
}

function namesOf(verdicts: readonly Verdict[]): string[] {
  return verdicts
    .map(({ node }) => node.name)
    .sort()
    .slice(0, MAX_LISTED);
}

export function policyVerdict(
  context: Context,
  rules: Rules,
  stored: Policy | undefined,
  verdicts: readonly Verdict[],
): PolicyVerdict {
  const { ledger } = context;
  const left = verdicts.filter(({ reasons }) => REASONS[reasons[0].reason].class !== 'done');
  const holders = verdicts.filter(({ slotSince }) => slotSince !== undefined);
  const versions = countBy(verdicts, ({ current }) => current);
  const targets = newestFirst(Object.keys(countBy(left, ({ target }) => target)));
  const halted = newestFirst([...targets, ...Object.keys(versions)]).filter((version) => version in ledger.halts);
  const budget = limitOf(context, rules, verdicts.length);
  const opening = nextOpening(context, rules);
  const { phase, reason, message } = summaryOf(context, rules, left, halted, verdicts.length);
  const moving = phase === 'Updating' || phase === 'RollingBack';
  const version =
    targets.find((target) => !(target in ledger.halts)) ?? targets[0] ?? newestFirst(Object.keys(versions))[0];
  const haltMessage = halted.map((name) => `${name}: ${ledger.halts[name]?.message ?? ''}`).join(' ');

  const observedGeneration = stored?.metadata.generation;
  const conditions = [
    { type: 'Ready', holds: left.length === 0 && phase !== 'Invalid' && halted.length === 0, reason, message },
    { type: 'Progressing', holds: moving, reason, message },
    {
      type: 'Halted',
      holds: halted.length > 0,
      reason: halted.length > 0 ? 'Halted' : 'NotHalted',
      message: haltMessage,
    },
  ];
  const status: PolicyStatus = {
    observedGeneration,
    phase,
    message,
    version,
    progress: `${verdicts.length - left.length}/${verdicts.length}`,
    nodes: verdicts.length,
    upToDate: verdicts.length - left.length,
    states: countBy(verdicts, ({ state }) => state),
    reasons: countBy(verdicts, ({ reasons }) => reasons[0].reason),
    versions,
    slotHolders: namesOf(holders),
    haltedVersions: halted,
    unreachable: namesOf(left.filter(({ reasons }) => reasons[0].reason === 'RollbackUnreachable')),
    nextOpening: opening.opensAt === undefined ? undefined : wholeSeconds(opening.opensAt),
    nextClosing: opening.closesAt === undefined ? undefined : wholeSeconds(opening.closesAt),
    estimatedFinish: moving ? finishOf(context, rules, left, holders, budget) : undefined,
    inForce: rules.inForce,
    conditions: conditionsFrom(
      conditions.map((condition) => ({ ...condition, observedGeneration })),
      stored?.status?.conditions,
      context.timestamp,
    ),
  };
  return { name: rules.name, status, budget, changed: stored !== undefined && !sameWhenStored(status, stored.status) };
}

function summaryOf(
  context: Context,
  rules: Rules,
  left: readonly Verdict[],
  halted: readonly string[],
  nodes: number,
): { phase: Phase; reason: string; message: string } {
  const as = (phase: Phase, { reason, message }: Explanation): ReturnType<typeof summaryOf> => ({
    phase,
    reason,
    message,
  });
  const [stop] = policyStops(context, { rules });
  if (stop) return as(stop.reason === 'Paused' ? 'Paused' : 'Invalid', stop);

  const working = left.filter(({ reasons }) => REASONS[reasons[0].reason].class === 'working');
  const active =
    working.length > 0
      ? working
      : left.filter(
          ({ state, reasons }) => state === 'StagedAndPerformedUpdate' && reasons[0].reason === 'WaitingForSlot',
        );
  const rollingBack = active.some(({ purpose }) => purpose === 'Rollback');
  const [haltedVersion] = halted;
  const advancing = active.some(({ target }) => target !== undefined && !halted.includes(target));
  if (haltedVersion && !advancing) {
    return as('Halted', {
      reason: 'Halted',
      message: `${haltedVersion} is halted: ${context.ledger.halts[haltedVersion]?.message ?? ''}`,
    });
  }
  const stuck = left.find(({ state, slotSince }) => state === 'ErrorReset' && slotSince !== undefined);
  if (working.length > 0 || (active.length > 0 && !stuck)) {
    const holders = active.filter(({ slotSince }) => slotSince !== undefined);
    const now = listSome(namesOf(holders.length > 0 ? holders : active).slice(0, 3));
    const phase = rollingBack ? 'RollingBack' : 'Updating';
    return { phase, reason: phase, message: `${counted(left.length, 'node')} to go; now ${now}.` };
  }

  const commonest = stuck ?? commonestOf(left);
  if (!commonest)
    return as('UpToDate', {
      reason: 'UpToDate',
      message: nodes > 0 ? 'All nodes are up to date.' : 'No node follows this policy.',
    });
  const [{ reason, message }] = commonest.reasons;
  const alike = left.filter(({ reasons }) => reasons[0].reason === reason).length;
  const who = alike > 1 ? `${commonest.node.name} and ${alike - 1} more` : commonest.node.name;
  return as(REASONS[reason].class === 'waiting' ? 'Waiting' : 'Blocked', { reason, message: `${who}: ${message}` });
}

/** The first node, by name, among those with the commonest reason. Queueing is an effect, so any cause outranks it. */
function commonestOf(left: readonly Verdict[]): Verdict | undefined {
  const causes = left.filter(({ reasons }) => reasons[0].reason !== 'WaitingForSlot');
  const among = causes.length > 0 ? causes : left;
  const [reason] =
    Object.entries(countBy(among, ({ reasons }) => reasons[0].reason)).sort(
      ([a, m], [b, n]) => n - m || (a < b ? -1 : 1),
    )[0] ?? [];
  const alike = among.filter(({ reasons }) => reasons[0].reason === reason);
  return alike.reduce<Verdict | undefined>(
    (first, next) => (first && first.node.name < next.node.name ? first : next),
    undefined,
  );
}

function finishOf(
  context: Context,
  rules: Rules,
  left: readonly Verdict[],
  holders: readonly Verdict[],
  budget: number,
): string | undefined {
  if (holders.length === 0) return undefined;
  const finish = estimateFinish(context, rules, {
    nodes: left.filter(({ reasons }) => ['working', 'waiting'].includes(REASONS[reasons[0].reason].class)).length,
    budget,
    lastSlot: Math.max(...holders.map(({ slotSince }) => slotSince ?? 0)),
    keepsToWindows: holders.some(({ purpose }) => purpose === 'Update'),
  });
  return finish === undefined ? undefined : wholeSeconds(finish);
}
