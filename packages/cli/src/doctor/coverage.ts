import type { NodeView } from '@brupop/controller/fleet/fleet';
import { INTERFACE_VERSION, Label } from '@brupop/models/names';
import { counted, listed, naturalOrder } from '../terminal/phrases.ts';
import { type Finding, ok, problem, warning } from './finding.ts';

export function isLabelled({ labels }: NodeView): boolean {
  return labels[Label.interfaceVersion] === INTERFACE_VERSION;
}

/** `2 nodes (a and b)`. */
export function nodeList(names: readonly string[]): string {
  return `${counted(names.length, 'node')} (${listed(names.toSorted(naturalOrder))})`;
}

/** `served` has the names of the nodes with a ready agent that has reported. */
export function checkCoverage(nodes: readonly NodeView[], served: ReadonlySet<string>): Finding[] {
  const namesOf = (test: (node: NodeView) => boolean): string[] => nodes.filter(test).map(({ name }) => name);
  const labelled = namesOf(isLabelled);
  // A node that is down or rebooting has no agent for a better reason.
  const unserved = namesOf((node) => isLabelled(node) && node.ready && !served.has(node.name));
  const down = namesOf((node) => isLabelled(node) && !node.ready);
  const unlabelled = namesOf((node) => !isLabelled(node) && node.version !== undefined);
  const label = `${Label.interfaceVersion}=${INTERFACE_VERSION}`;

  const findings: Finding[] = [];
  if (unserved[0])
    findings.push(problem(`No agent reports for ${nodeList(unserved)}.`, `Run \`brupop why ${unserved[0]}\`.`));
  else if (labelled.length === 0) findings.push(warning('No node is labelled for updates.'));
  else findings.push(ok(`${labelled.length - down.length} of ${counted(labelled.length, 'labelled node')} served.`));
  if (down.length > 0) findings.push(warning(`Not Ready: ${nodeList(down)}.`));
  if (unlabelled[0]) {
    findings.push(
      warning(
        `Bottlerocket is never updated on ${nodeList(unlabelled)}.`,
        `To opt in, run \`kubectl label node ${unlabelled[0]} --overwrite ${label}\`.`,
      ),
    );
  }
  return findings;
}
