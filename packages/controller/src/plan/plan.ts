import { Component, DEFAULT_POLICY } from '@brupop/models/names';
import type { Policy } from '@brupop/models/policy';
import { LRUCache } from 'lru-cache';
import type { Fleet } from '../fleet/fleet.ts';
import { resolvePolicies } from '../policy/resolve.ts';
import type { Rules } from '../policy/rules.ts';
import { isDisrupting, type Progress } from './attempt/attempt.ts';
import { inheritedAttempt } from './attempt/inheriting.ts';
import { hasStandbyElsewhere } from './attempt/leaving.ts';
import { Context } from './context.ts';
import { judgeCrashLoops } from './ledger/crash-loops.ts';
import { outageHolders, slotHolders } from './ledger/holders.ts';
import { pruneReleases } from './ledger/releases.ts';
import { applyRequests } from './ledger/requests.ts';
import { settleRollouts } from './ledger/rollouts.ts';
import { settleSlots } from './ledger/slots.ts';
import { hasShadow, type Member, membersOf } from './member.ts';
import { admit } from './queue/admit.ts';
import { Budget } from './queue/budget.ts';
import { noteFirstOffers } from './queue/offers.ts';
import { compareOrder, disturbedWorkloads, rank, versionsUnderLoad } from './queue/order.ts';
import { isAboutToHear, isRolling, mayStart, type Standing, standingsOf } from './queue/standing.ts';
import { sameWhenStored } from './same.ts';
import { policyVerdict } from './status/policy-status.ts';
import { stepOf } from './step.ts';
import type { Plan, Step, Verdict } from './types.ts';

const resolved = new LRUCache<string, Rules[]>({ max: 8 });

/** A policy is a new object after each write of its status, so only its text tells that the rules still stand. */
function rulesOf(policies: readonly Policy[], defaults: Fleet['defaults']): Rules[] {
  const key = JSON.stringify([
    defaults,
    policies.map(({ metadata, spec }) => [metadata.name, metadata.annotations, spec]),
  ]);
  const rules = resolved.get(key) ?? resolvePolicies(policies, defaults);
  resolved.set(key, rules);
  return rules;
}

/** All of the controller's decisions. It reads no clock and does no I/O, so `brupop plan` and tests run the same code. */
export function plan(fleet: Fleet, policies: readonly Policy[], now: number): Plan {
  const context = new Context(fleet, now);
  const rules = rulesOf(policies, fleet.defaults);
  const members = membersOf(fleet, rules);

  // First what has happened, so that a halt or a freed slot counts in this same plan.
  const consumed = applyRequests(context);
  const { freed, adopted, records } = settleSlots(context, members);
  noteFirstOffers(context, members);
  const suspects = judgeCrashLoops(context, members);
  const inherited = inheritedAttempts(context, members);

  // Then who goes next.
  const standings = standingsOf(context, members);
  const disturbed = disturbedWorkloads(context, members);
  const underLoad = versionsUnderLoad(members);
  const queue = standings
    .filter(({ member, target }) => member.labelled && target.version !== undefined && !isUnderWay(member))
    .map((standing) => rank(context, standing, disturbed, underLoad))
    .sort(compareOrder);
  const ready = queue.filter(({ standing }) => mayStart(standing));
  const outages = ready.length > 0 && rules.at(-1) ? outageHolders(context, members, rules.at(-1) as Rules) : [];
  const budget = new Budget(context, members, [...slotHolders(context, members, rules), ...outages]);
  const contenders = queue.filter(({ standing }) => mayStart(standing) || isAboutToHear(context, standing));
  const admission = admit(context, isBudgetKnown(members, inherited) ? contenders : [], budget, suspects);
  settleRollouts(context, standings, new Set(rules.map(({ name }) => name)));
  pruneReleases(context);

  // Last, what that means for each node.
  const active = activePolicies(context, standings);
  const goesLast = new Map(ready.flatMap(({ standing, goesLast }) => (goesLast ? [[standing, goesLast]] : [])));
  const steps: Step[] = [];
  const verdicts = new Map<string, Verdict>();
  const byPolicy = new Map<Rules, Verdict[]>(rules.map((policy) => [policy, []]));
  for (const standing of standings) {
    const { member } = standing;
    const refusal = admission.refusals.get(member);
    const { step, verdict } = stepOf(context, {
      standing,
      inherited: inherited.get(member),
      stage: admission.toStage.has(member),
      queued: refusal ? [goesLast.get(standing), refusal] : [],
      rollout: { active: active.has(member.rules), pending: member.labelled && isRolling(standing) },
      disturbed,
    });
    if (step) steps.push(step);
    if (!member.labelled) continue;
    verdicts.set(member.node.name, verdict);
    byPolicy.get(member.rules)?.push(verdict);
  }

  const unchanged = consumed.length === 0 && sameWhenStored(context.ledger, fleet.ledger.data);
  const stored = new Map(policies.map((policy) => [policy.metadata.name, policy]));
  return {
    steps,
    ledger: unchanged ? undefined : { before: fleet.ledger, data: context.ledger, consumed, freed, adopted, records },
    handOver: shouldHandOver(fleet),
    createDefaultPolicy: !stored.has(DEFAULT_POLICY),
    verdicts,
    policies: [...byPolicy].map(([policy, nodes]) => policyVerdict(context, policy, stored.get(policy.name), nodes)),
    queue: [...ready, ...queue.filter(({ standing }) => !mayStart(standing))].map(
      ({ standing }) => standing.member.node.name,
    ),
    gates: [...context.gatesToAsk.values()],
    wakeAt: Number.isFinite(context.wakeAt) ? context.wakeAt : undefined,
  };
}

function isUnderWay({ attempt, slot }: Member): boolean {
  return (
    attempt !== undefined &&
    attempt.hold !== 'Health' &&
    (isDisrupting(attempt) || (slot?.attempt === attempt.id && attempt.phase !== 'Ended'))
  );
}

function inheritedAttempts(context: Context, members: readonly Member[]): Map<Member, Progress> {
  const inherited = new Map<Member, Progress>();
  for (const member of members) {
    const progress = hasShadow(member) && inheritedAttempt(context, member);
    if (progress) inherited.set(member, progress);
  }
  return inherited;
}

/** No slot is given out while a disrupted node has yet to be given its own. */
function isBudgetKnown(members: readonly Member[], inherited: ReadonlyMap<Member, Progress>): boolean {
  return members.every(
    (member) =>
      member.slot !== undefined || !(member.node.marks?.cordon ?? isDisrupting(inherited.get(member)?.attempt)),
  );
}

/** Policies that have more than one node to go, with one of them under way or free to start. */
function activePolicies(context: Context, standings: readonly Standing[]): Set<Rules> {
  const seen = new Set<Rules>();
  const active = new Set<Rules>();
  for (const standing of standings) {
    const { rules, attempt, node } = standing.member;
    const working = node.uid in context.ledger.slots && attempt?.phase !== 'Ended';
    if (!working && !mayStart(standing)) continue;
    if (working || seen.has(rules) || rules.name in context.ledger.rollouts) active.add(rules);
    seen.add(rules);
  }
  return active;
}

/** Once per drain, so that a standby that fails to take over cannot keep the drain from finishing. */
function shouldHandOver(fleet: Fleet): boolean {
  const leader = fleet.podsByComponent.get(Component.controller).find(({ name }) => name === fleet.operator.leader);
  const attempt = leader && fleet.shadows.get(leader.node)?.spec.attempt;
  if (!leader || attempt?.phase !== 'Draining' || !attempt.times.cordoned) return false;
  return fleet.operator.upSince < Date.parse(attempt.times.cordoned) && hasStandbyElsewhere(fleet, leader);
}
