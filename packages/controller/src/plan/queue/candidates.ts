import type { Explanation } from '@brupop/models/reasons';
import type { VersionTarget } from '../../policy/rules.ts';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import { memoize } from '../memo.ts';
import { HOST_BUSY } from '../obstacles.ts';
import { compareVersions, meetsTarget, newestFirst, withoutPrefix } from '../versions.ts';
import type { Offers } from './offers.ts';

/** The versions that a node could be taken to, best first, before any of them is held back. */
export interface Candidates {
  versions: readonly string[];
  /** Who asks for them. Only a policy's own choice is subject to its minimum age and promotion. */
  source: 'policy' | 'host' | 'rollback';
  /** With no versions: why the node is nevertheless not up to date. */
  lack?: Explanation & { version?: string };
}

const NONE: Candidates = { versions: [], source: 'policy' };
const sorted = memoize((versions: readonly string[]) => newestFirst(versions));

function lacking(reason: Explanation['reason'], message: string, version?: string): Candidates {
  return { ...NONE, lack: { reason, message, version } };
}

/** Where a node on a halted version should return to, if anywhere. */
export function rollbackVersion(
  context: Context,
  { rules }: Member,
  from: string,
  previous?: string,
): string | undefined {
  const halt = context.ledger.halts[from];
  const to = halt && (halt.rollback_to ?? (rules.onFailure === 'RollBack' ? previous : undefined));
  return to === from ? undefined : to;
}

export function candidatesOf(context: Context, member: Member, offers: Offers): Candidates {
  const { host, current, shadow } = member;
  if (current === undefined) return NONE;
  const back = rollbackVersion(context, member, current, shadow?.spec.previous_version);
  if (!host) return back ? { versions: [back], source: 'rollback' } : NONE;
  if (!host.offered) {
    return host.check_error
      ? lacking('UpdateCheckFailing', host.check_error)
      : lacking('CheckingForUpdates', 'The first update check has not finished.');
  }

  const wanted = back
    ? rollbackCandidates(host.offered, back)
    : policyCandidates(context, member, current, sorted(host.offered), offers);
  const lock = host.settings.version_lock;
  const stranded =
    wanted.versions.length === 0 && !back && member.rules.onFailure === 'RollBack' && current in context.ledger.halts;
  if (stranded) {
    return lacking(
      'RollbackUnreachable',
      `No earlier version of this node is known. Run brupop rollback --from ${current} --to VERSION.`,
    );
  }
  if (lock === 'latest') return wanted;

  const locked = withoutPrefix(lock);
  if (locked !== current) {
    if (host.offered.includes(locked)) return { versions: [locked], source: 'host' };
    return lacking('HostVersionLocked', `The host is locked to ${locked}, which it is not offered.`, locked);
  }
  const withheld = wanted.versions[0];
  return withheld ? lacking('HostVersionLocked', `The host is locked to ${locked}, so it skips ${withheld}.`) : NONE;
}

function rollbackCandidates(offered: readonly string[], version: string): Candidates {
  if (offered.includes(version)) return { versions: [version], source: 'rollback' };
  return lacking('TargetNotOffered', `The host is not offered ${version}, which it should roll back to.`, version);
}

function policyCandidates(
  context: Context,
  member: Member,
  current: string,
  offered: readonly string[],
  offers: Offers,
): Candidates {
  const { target, allowDowngrade, ignoreWaves } = member.rules.version;
  const beyondWaves = [
    ...(ignoreWaves ? (target.kind === 'exact' ? [target.version] : offers.toSeveral) : []),
    ...(context.expedite ? [context.expedite.version] : []),
  ];
  const reachable = beyondWaves.length > 0 ? newestFirst([...offered, ...beyondWaves]) : offered;

  // A host chooses a lower version by itself only when Bottlerocket has recalled the one it runs.
  const hostChoice = member.shadow?.status?.target_version ?? current;
  const recalled = member.host?.settings.version_lock === 'latest' && compareVersions(hostChoice, current) < 0;
  const content = meetsTarget(current, target) && !recalled;

  const versions = matching(reachable, target, current, recalled || (allowDowngrade && !content));
  const urgent = context.expedite?.version;
  if (urgent && versions.includes(urgent)) return { versions: [...new Set([urgent, ...versions])], source: 'policy' };
  if (versions.length > 0) return { versions, source: 'policy' };
  if (recalled) return { versions: [hostChoice], source: 'host' };

  const elsewhere = matching(offers.toAny, target, current, false)[0];
  if (member.host?.check_error) return lacking('UpdateCheckFailing', member.host.check_error, elsewhere);
  if (elsewhere && member.host?.busy) return lacking(HOST_BUSY.reason, HOST_BUSY.message, elsewhere);
  if (elsewhere) {
    const message = `Other hosts are offered ${elsewhere}; this one's wave or next check has yet to come.`;
    return lacking('WaitingForWave', message, elsewhere);
  }
  if (content) return NONE;
  const exact = target.kind === 'exact' ? target.version : undefined;
  const asked = exact ?? (target.kind === 'range' ? target.range : 'latest');
  const below = exact ? compareVersions(exact, current) < 0 : matching(offered, target, current, true).length > 0;
  return below && !allowDowngrade
    ? lacking('DowngradeNotAllowed', `The node runs ${current}, above the target ${asked}, and may not go down.`)
    : lacking('TargetNotOffered', `The host is offered nothing that meets the target ${asked}.`, exact);
}

function matching(newest: readonly string[], target: VersionTarget, current: string, lowerToo: boolean): string[] {
  const versions: string[] = [];
  for (const version of newest) {
    if (!lowerToo && compareVersions(version, current) <= 0) break;
    if (version !== current && meetsTarget(version, target)) versions.push(version);
  }
  return versions;
}
