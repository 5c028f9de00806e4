import { Release, type Slot } from '@brupop/models/ledger';
import type { Explanation } from '@brupop/models/reasons';
import type { Context } from '../context.ts';
import { compareVersions } from '../versions.ts';

const RECENT_REBOOTS = 20;
const FAILURES_TO_HALT = 2;
const MAX_RELEASES = 100;
const MAX_EXCUSED = 200;
const UNKNOWN_RELEASE = Release.parse({});

export function updateRelease(
  { ledger }: Context,
  version: string,
  change: (release: Release) => Partial<Release>,
): Release {
  const before = ledger.releases[version] ?? UNKNOWN_RELEASE;
  return (ledger.releases[version] = { ...before, ...change(before) });
}

export function halt(context: Context, version: string, { reason, message }: Explanation): void {
  context.ledger.halts[version] ??= { since: context.timestamp, cause: reason, message };
}

export function countSuccess(context: Context, slot: Slot, canaryNodes: number): void {
  updateRelease(context, slot.version, ({ successes, recent, canaries }) => {
    const proved = canaries[slot.policy];
    const count = (proved?.successes ?? 0) + 1;
    const soaking_since = proved && count > canaryNodes ? proved.soaking_since : context.timestamp;
    return {
      successes: { ...successes, [slot.kind]: (successes[slot.kind] ?? 0) + 1 },
      recent: `${recent}+`.slice(-RECENT_REBOOTS),
      canaries: { ...canaries, [slot.policy]: { successes: count, soaking_since } },
    };
  });
}

export function countFailure(context: Context, slot: Slot, why: Explanation): void {
  const { successes, recent } = updateRelease(context, slot.version, ({ recent, failed }) =>
    failed.includes(slot.node)
      ? {}
      : { recent: `${recent}-`.slice(-RECENT_REBOOTS), failed: [...failed, slot.node].slice(-RECENT_REBOOTS) },
  );
  const failures = recent.replaceAll(/[^-]/g, '').length;
  if (!successes[slot.kind] || failures >= FAILURES_TO_HALT) {
    halt(context, slot.version, { reason: why.reason, message: `${slot.node} failed. ${why.message}` });
  }
}

/** Only once, because a release that takes the controllers down with their node would never be seen to fail. */
export function forgiveUnseenLoss(context: Context, { version }: Slot): boolean {
  if (context.ledger.releases[version]?.recent.includes('?')) return false;
  updateRelease(context, version, ({ recent }) => ({ recent: `${recent}?`.slice(-RECENT_REBOOTS) }));
  return true;
}

/** Crashes of these workloads will not count against the version. */
export function excuse(context: Context, version: string, owners: readonly string[]): void {
  if (owners.length === 0) return;
  updateRelease(context, version, ({ excused }) => ({
    excused: [...new Set([...excused, ...owners])].slice(-MAX_EXCUSED),
  }));
}

/** Keeps the releases that were installed last and then the newest, so that made-up versions push out no real one. */
export function pruneReleases({ ledger }: Context): void {
  const entries = Object.entries(ledger.releases);
  if (entries.length <= MAX_RELEASES) return;
  const installed = entries
    .filter(([, { last_slot }]) => last_slot)
    .sort(([, a], [, b]) => Date.parse(b.last_slot ?? '') - Date.parse(a.last_slot ?? ''));
  const offered = entries.filter(([, { last_slot }]) => !last_slot).sort(([a], [b]) => compareVersions(b, a));
  ledger.releases = Object.fromEntries([...installed.slice(0, MAX_RELEASES / 2), ...offered].slice(0, MAX_RELEASES));
}
