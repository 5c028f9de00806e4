import type { Explanation } from '@brupop/models/reasons';
import type { Rules } from '../../policy/rules.ts';
import { isDisrupting } from '../attempt/attempt.ts';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import { memoize } from '../memo.ts';
import { agentObstacle, HOST_BUSY, nodeObstacles, podObstacles, policyStops } from '../obstacles.ts';
import { compareVersions } from '../versions.ts';
import { counted, wholeSeconds } from '../wording.ts';
import { backoffOf } from './backoff.ts';
import { NO_OFFERS, offersByKind } from './offers.ts';
import { type Calendar, calendarOf } from './opening.ts';
import { lackOfRoom, roomOf } from './room.ts';
import { isInstallable, type Promotion, type Target, targetOf } from './target.ts';

/** Where a node would go, and all that keeps it from asking for a slot. */
export interface Standing {
  member: Member;
  target: Target;
  /** These stop the whole policy, attempts under way included. */
  stops: readonly Explanation[];
  /** These pass the node over, and end its attempt unless the permit is claimed. */
  obstacles: readonly Explanation[];
  agent: Explanation | undefined;
  backoff: Explanation | undefined;
  /** Windows and freezes: no drain starts, but one under way finishes. */
  calendar: Calendar;
  /** These only keep the node from starting. */
  waits: readonly Explanation[];
}

const NOTHING: readonly Explanation[] = [];

/** Nothing is wrong with the node itself. */
function isFit({ target, obstacles, agent, backoff }: Standing): boolean {
  return isInstallable(target) && obstacles.length === 0 && !agent && !backoff;
}

/** The policy lets the node's version roll now. */
export function isRolling({ target, stops, calendar }: Standing): boolean {
  return isInstallable(target) && stops.length === 0 && calendar.holds[target.purpose].length === 0;
}

/** Hosts are told to check as soon as another is offered a release. One that is still not offered it awaits its wave. */
const HEARING_MS = 5_000;

/** Other hosts have only just been offered the release, so this one is likely to be at any moment. */
export function isAboutToHear(context: Context, { member, target, obstacles, agent, backoff }: Standing): boolean {
  if (target.holds[0]?.reason !== 'WaitingForWave' || obstacles.length > 0 || agent || backoff) return false;
  const since = context.firstOffers.get(`${target.version ?? ''} ${member.node.kind}`);
  return since !== undefined && !context.elapsed(since, HEARING_MS);
}

export function mayStart(standing: Standing): boolean {
  return isFit(standing) && isRolling(standing) && standing.waits.length === 0;
}

export function standingsOf(context: Context, members: readonly Member[]): Standing[] {
  const offers = offersByKind(members);
  const roomIn = memoize(roomOf);
  const calendars = memoize((rules: Rules) => calendarOf(context, rules));
  const stopsOf = memoize((rules: Rules) => policyStops(context, { rules }));

  const promotions = new Map<string, string | undefined>();
  // This recurses from policy to policy, and ends because a policy on a cycle has an error and asks nobody.
  const promotion: Promotion = (from, version) => {
    const key = `${from} ${version}`;
    if (!promotions.has(key)) {
      const earlier = members.filter((member) => member.labelled && member.rules.name === from).map(standingOf);
      promotions.set(key, unpromoted(context, from, earlier, version));
    }
    return promotions.get(key);
  };

  function standingOf(member: Member): Standing {
    const target = targetOf(context, member, offers.get(member.node.kind) ?? NO_OFFERS, promotion);
    const standing: Standing = {
      member,
      target,
      stops: stopsOf(member.rules),
      obstacles: NOTHING,
      agent: agentObstacle(member),
      backoff: undefined,
      calendar: calendars(member.rules),
      waits: NOTHING,
    };
    const active = member.attempt !== undefined && member.attempt.phase !== 'Ended';
    if (target.version === undefined && !standing.agent && !active) return standing;

    standing.obstacles = [...nodeObstacles(member), ...podObstacles(context, member)];
    if (target.version === undefined) return standing;
    standing.backoff = backoffOf(context, member, target.version);
    const waits = [
      youth(context, member, target),
      hostTrouble(member),
      lackOfRoom(context.fleet, roomIn(context.fleet), member),
    ];
    standing.waits = waits.filter((wait) => wait !== undefined);
    return standing;
  }
  return members.map(standingOf);
}

function youth(context: Context, { node, rules }: Member, target: Target): Explanation | undefined {
  const grownUp = node.createdAt + rules.minNodeAgeMs;
  if (rules.minNodeAgeMs === 0 || target.purpose !== 'Update' || context.reached(grownUp)) return undefined;
  return { reason: 'NodeTooNew', message: `The node is too new until ${wholeSeconds(grownUp)}.` };
}

/** Activating needs the lock and the repository, so a drain would be for nothing. */
function hostTrouble({ host }: Member): Explanation | undefined {
  if (host?.busy) return HOST_BUSY;
  return host?.check_error ? { reason: 'UpdateCheckFailing', message: host.check_error } : undefined;
}

function unpromoted(
  context: Context,
  policy: string,
  earlier: readonly Standing[],
  version: string,
): string | undefined {
  const canary = context.ledger.releases[version]?.canaries[policy];
  const busy = earlier.filter(({ member }) => member.slot ?? isDisrupting(member.attempt));
  // A node that was launched on the version proves as much as one that was updated to it.
  const launched = earlier.some(({ member: { node, slot } }) => node.version === version && node.ready && !slot);
  if (!canary && !launched) return 'none of its nodes has succeeded with it';

  const behind = earlier.filter(
    (other) =>
      (isFit(other) || isAboutToHear(context, other)) && compareVersions(other.member.current ?? version, version) < 0,
  );
  const left = new Set([...busy.filter(({ member }) => member.attempt?.version === version), ...behind]).size;
  if (left > 0) return earlier.length > 20 ? 'it has nodes left' : `it has ${counted(left, 'node')} left`;
  const soakMs = earlier[0]?.member.rules.canary?.soakMs ?? 0;
  return canary && !context.elapsed(canary.soaking_since, soakMs) ? 'its canary nodes are soaking' : undefined;
}
