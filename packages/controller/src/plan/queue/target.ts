import type { Purpose } from '@brupop/models/attempt';
import type { Halt } from '@brupop/models/ledger';
import type { Explanation } from '@brupop/models/reasons';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import { compareVersions } from '../versions.ts';
import { wholeSeconds } from '../wording.ts';
import { candidatesOf, type Candidates } from './candidates.ts';
import { offeredSince, type Offers } from './offers.ts';

/** The version that a node should go to. With no version and no holds, it is up to date. */
export interface Target {
  version: string | undefined;
  purpose: Purpose;
  /** What speaks against installing that version yet. */
  holds: readonly Explanation[];
  /** An attempt under way may finish with any of these, although a better one has appeared. */
  candidates: readonly string[];
}

/** Why the policy `from` has not yet promoted the version, if it has not. */
export type Promotion = (from: string, version: string) => string | undefined;

export function isInstallable(target: Target): target is Target & { version: string } {
  return target.version !== undefined && target.holds.length === 0;
}

export function targetOf(context: Context, member: Member, offers: Offers, promotion: Promotion): Target {
  const { versions: candidates, source, lack } = candidatesOf(context, member, offers);
  let held: Target | undefined;
  for (const version of candidates) {
    const purpose = purposeOf(context, source, version);
    const holds = versionBans(context, member, version);
    if (source === 'policy' && purpose === 'Update') holds.push(...maturityHolds(context, member, version, promotion));
    const target = { version, purpose, holds, candidates };
    // After a halt, the fleet is not sent to the release before it unasked. Denying the halted one asks for that.
    if (holds.length === 0 || holds[0]?.reason === 'Halted') return target;
    // A release that will come by waiting says more than a newer one that never will.
    if (!held || held.holds[0]?.reason === 'VersionDenied') held = target;
  }
  const holds = lack ? [{ reason: lack.reason, message: lack.message }] : [];
  return held ?? { version: lack?.version, purpose: 'Update', holds, candidates };
}

function purposeOf(context: Context, source: Candidates['source'], version: string): Purpose {
  if (source === 'rollback') return 'Rollback';
  return context.expedite?.version === version ? 'Expedite' : 'Update';
}

/** What forbids a version outright, even in the middle of an attempt. */
export function versionBans(context: Context, { rules }: Member, version: string): Explanation[] {
  const bans: Explanation[] = [];
  if (rules.version.deny.has(version)) {
    bans.push({ reason: 'VersionDenied', message: `Policy ${rules.name} denies ${version}.` });
  }
  const halt = context.ledger.halts[version];
  if (halt) bans.push(explainHalt(version, halt));
  return bans;
}

export function explainHalt(version: string, halt: Halt): Explanation {
  return { reason: 'Halted', message: `${version} is halted: ${halt.message}` };
}

function maturityHolds(context: Context, member: Member, version: string, promotion: Promotion): Explanation[] {
  const { minAgeMs, after } = member.rules.version;
  if ((minAgeMs === 0 && after === undefined) || compareVersions(version, member.current ?? version) < 0) return [];
  const holds: Explanation[] = [];
  const since = offeredSince(context, member, version);
  if (minAgeMs > 0 && !context.reached((since ?? Infinity) + minAgeMs)) {
    const when =
      since === undefined
        ? 'has no age until a host is offered it'
        : `is too new until ${wholeSeconds(since + minAgeMs)}`;
    holds.push({ reason: 'ReleaseTooNew', message: `${version} ${when}.` });
  }
  const pending = after !== undefined && !member.rules.error && promotion(after, version);
  if (pending)
    holds.push({ reason: 'WaitingForPromotion', message: `${version} waits for policy ${after}: ${pending}.` });
  return holds;
}
