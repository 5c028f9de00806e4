import { nodeNameOf, shadowName } from '@brupop/models/names';
import { CliError } from './errors.ts';
import { listed, naturalOrder } from './terminal/phrases.ts';

/** EC2 names a node after its address or instance, and then a domain that is the same for all. */
const EC2_DOMAIN = /\.(ec2|[a-z0-9-]+\.compute)\.internal$/;

/** For tables. Every command accepts it in place of the whole name. */
export function shortName(node: string): string {
  return node.replace(EC2_DOMAIN, '');
}

/** The node that somebody means by its name, its short name or its shadow's name. */
export function matchNode(typed: string, known: readonly string[]): string | undefined {
  const spellings = [typed, nodeNameOf(typed)].filter((name) => name === typed || shadowName(name) === typed);
  const exact = spellings.find((name) => known.includes(name));
  if (exact) return exact;
  const matches = known.filter((node) => spellings.some((name) => node.startsWith(`${name}.`)));
  if (matches.length > 1) {
    throw new CliError(`${typed} could mean ${listed(matches)}.`, { hint: "Give the node's whole name." });
  }
  return matches[0];
}

export function requireNode<T>(typed: string, nodes: ReadonlyMap<string, T>, what = 'node'): T {
  const known = [...nodes.keys()];
  const node = nodes.get(matchNode(typed, known) ?? typed);
  if (node !== undefined) return node;
  const similar = known.filter((name) => name.includes(typed)).sort(naturalOrder);
  throw new CliError(`There is no ${what} named ${typed}.`, {
    hint: similar.length > 0 ? `Similar names: ${listed(similar)}.` : 'Run `kubectl get nodes` for the names.',
  });
}
