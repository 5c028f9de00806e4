import type { Context } from '../context.ts';
import { updateRelease } from '../ledger/releases.ts';
import type { Member } from '../member.ts';
import { newestFirst } from '../versions.ts';

/** What the hosts of one kind are offered, newest first. */
export interface Offers {
  toAny: readonly string[];
  /** One agent may lie, so only these can decide for another node. */
  toSeveral: readonly string[];
}

export const NO_OFFERS: Offers = { toAny: [], toSeveral: [] };

export function offersByKind(members: readonly Member[]): Map<string, Offers> {
  // Hosts with equal lists share one array, so this is linear in nodes and not in nodes times releases.
  const lists = new Map<string, Map<readonly string[], number>>();
  for (const { node, host } of members) {
    if (!host?.offered) continue;
    const counts = lists.get(node.kind) ?? new Map<readonly string[], number>();
    lists.set(node.kind, counts.set(host.offered, (counts.get(host.offered) ?? 0) + 1));
  }
  const offers = new Map<string, Offers>();
  for (const [kind, counts] of lists) {
    const hosts = new Map<string, number>();
    for (const [list, count] of counts) {
      for (const version of new Set(list)) hosts.set(version, (hosts.get(version) ?? 0) + count);
    }
    const toAny = newestFirst(hosts.keys());
    offers.set(kind, { toAny, toSeveral: toAny.filter((version) => (hosts.get(version) ?? 0) > 1) });
  }
  return offers;
}

/** Keeps in the ledger when a second node was offered each release, so that its age outlives those nodes. */
export function noteFirstOffers(context: Context, members: readonly Member[]): void {
  const unnoted = new Map<string, { version: string; kind: string; times: string[] }>();
  for (const { node, host, attempt } of members) {
    for (const version in host?.first_offered) {
      if (context.ledger.releases[version]?.offered[node.kind]) continue;
      const key = `${version} ${node.kind}`;
      const entry = unnoted.get(key) ?? { version, kind: node.kind, times: [] };
      entry.times.push(host.first_offered[version] ?? context.timestamp);
      unnoted.set(key, entry);
    }
    // A node that has been updated no longer says when it was offered the version.
    if (attempt?.outcome === 'Succeeded') noteOffer(context, attempt.version, node.kind, attempt.times.started);
  }
  for (const { version, kind, times } of unnoted.values()) {
    const [first = context.timestamp, second] = times.sort();
    noteOffer(context, version, kind, first);
    if (second) updateRelease(context, version, ({ offered }) => ({ offered: { ...offered, [kind]: second } }));
  }
  for (const [version, { offered }] of Object.entries(context.ledger.releases)) {
    for (const [kind, since] of Object.entries(offered)) noteOffer(context, version, kind, since);
  }
}

function noteOffer({ firstOffers }: Context, version: string, kind: string, time: string): void {
  const key = `${version} ${kind}`;
  const known = firstOffers.get(key);
  if (known === undefined || time < known) firstOffers.set(key, time);
}

/** Since the node was first offered the release, or two nodes of its kind were. */
export function offeredSince(context: Context, { node, host }: Member, version: string): number | undefined {
  const own = host?.first_offered?.[version];
  const others = context.ledger.releases[version]?.offered[node.kind];
  const earliest = own && others && others < own ? others : (own ?? others);
  return earliest === undefined ? undefined : Date.parse(earliest);
}
