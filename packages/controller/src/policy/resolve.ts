import type { ControllerDefaults } from '@brupop/models/ledger';
import { DEFAULT_POLICY } from '@brupop/models/names';
import { parsePolicy, type PolicySource } from './parse.ts';
import type { Rules } from './rules.ts';

/** A policy that merely waits for a broken one has no mistake of its own: it goes on once the other is mended. */
function promotionMistake({ name, version }: Rules, byName: ReadonlyMap<string, Rules>): string | undefined {
  if (version.after !== undefined && !byName.has(version.after)) return `there is no policy named ${version.after}`;
  const chain = [name];
  for (let next = version.after; next !== undefined; next = byName.get(next)?.version.after) {
    if (next === name) return `a cycle, in which no policy can go first: ${[...chain, name].join(' after ')}`;
    if (chain.includes(next)) break;
    chain.push(next);
  }
  return undefined;
}

/**
 * The rules of every policy, in matching order: a node follows the first whose selector it matches. The last is always
 * `default`, stored or not, and matches every node. A policy with a mistake keeps its place, and has `error` set.
 */
export function resolvePolicies(policies: readonly PolicySource[], defaults: ControllerDefaults): Rules[] {
  const fallback = policies.find(({ metadata }) => metadata.name === DEFAULT_POLICY);
  const ordered = policies
    .filter((policy) => policy !== fallback)
    .map((policy) => parsePolicy(policy, defaults))
    .sort((a, b) => b.priority - a.priority || (a.rules.name < b.rules.name ? -1 : 1))
    .concat(parsePolicy(fallback ?? { metadata: { name: DEFAULT_POLICY } }, defaults))
    .map(({ rules }) => rules);

  const byName = new Map(ordered.map((rules) => [rules.name, rules]));
  return ordered.map((rules) => {
    const mistake = promotionMistake(rules, byName);
    if (mistake === undefined) return rules;
    return { ...rules, error: [rules.error, `spec.version.after: ${mistake}`].filter(Boolean).join('; ') };
  });
}
