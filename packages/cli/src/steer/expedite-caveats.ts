import type { LedgerView } from '@brupop/controller/fleet/fleet';
import { pauseOf } from '@brupop/controller/plan/context';
import { compareVersions, meetsTarget } from '@brupop/controller/plan/versions';
import { readControllerDefaults } from '@brupop/controller/policy/defaults';
import { resolvePolicies } from '@brupop/controller/policy/resolve';
import type { Rules } from '@brupop/controller/policy/rules';
import { expediteOf } from '../cluster/ledger.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { counted, listed, sentence, utc } from '../terminal/phrases.ts';

function holdsOf({ error, paused, version: { target, deny }, freezes }: Rules, version: string, now: number): string[] {
  const freeze = freezes.find(({ from, until }) => from <= now && now < until);
  const wanted = target.kind === 'exact' ? target.version : target.kind === 'range' ? target.range : 'latest';
  return [
    error && 'has an error',
    paused && 'is paused',
    !meetsTarget(version, target) && `has the target ${wanted}`,
    deny.has(version) && `denies ${version}`,
    freeze && `is frozen until ${utc(freeze.until)}`,
  ].filter((hold) => typeof hold === 'string');
}

/** What would keep an expedited version from going out, or surprise whoever expedites it. */
export function expediteCaveats(version: string, snapshot: Snapshot & { ledger: LedgerView }, now: number): string[] {
  const { shadows, policies, ledger } = snapshot;
  const behind = shadows.filter(({ status }) => compareVersions(status?.current_version ?? '', version) < 0);
  if (behind.length === 0) return [`No node runs a version below ${version}, so this changes nothing.`];

  const caveats: string[] = [];
  const earlier = expediteOf(ledger, now)?.version;
  if (earlier && earlier !== version) caveats.push(`This takes the place of the expedited ${earlier}.`);
  if (!shadows.some(({ status }) => status?.current_version === version || status?.host?.offered?.includes(version))) {
    caveats.push(
      `No host has been offered ${version} yet. They will look for it ahead of their wave; check the number.`,
    );
  }
  const paused = pauseOf(ledger);
  if (paused) caveats.push(sentence(`Nothing moves until \`brupop resume\`, as the cluster is paused: ${paused}`));
  for (const rules of resolvePolicies(policies, ledger.data.defaults ?? readControllerDefaults({}))) {
    const nodes = behind.filter(({ status }) => status?.policy === rules.name).length;
    const holds = holdsOf(rules, version, now);
    if (nodes > 0 && holds.length > 0) {
      caveats.push(`Policy ${rules.name} still holds back ${counted(nodes, 'node')}: it ${listed(holds, 5)}.`);
    }
  }
  return caveats;
}
