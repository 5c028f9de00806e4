import type { Attempt } from '@brupop/models/attempt';
import type { StoredHostFacts } from '@brupop/models/host';
import type { Slot } from '@brupop/models/ledger';
import { INTERFACE_VERSION, Label } from '@brupop/models/names';
import { AGENT_PROTOCOL } from '@brupop/models/protocol';
import { matchesSelector } from '@brupop/models/selector';
import type { Shadow } from '@brupop/models/shadow';
import type { Fleet, NodeView, PodView } from '../fleet/fleet.ts';
import type { Rules } from '../policy/rules.ts';

/** A node that has opted in, or that we have not finished with, and all that belongs to it. */
export interface Member {
  node: NodeView;
  labelled: boolean;
  rules: Rules;
  pods: readonly PodView[];
  shadow: Shadow | undefined;
  attempt: Attempt | undefined;
  /** As stored in the ledger. It may be that of an earlier attempt. */
  slot: Slot | undefined;
  /** Only if they come from an agent that speaks our protocol, in the boot that the Node shows. */
  host: StoredHostFacts | undefined;
  current: string | undefined;
}

export type ShadowedMember = Member & { shadow: Shadow };

export function hasShadow(member: Member): member is ShadowedMember {
  return member.shadow !== undefined;
}

export function ownerOf(shadow: Shadow): string | undefined {
  return shadow.metadata.ownerReferences?.find((owner) => owner.kind === 'Node')?.uid;
}

export function membersOf(fleet: Fleet, policies: readonly Rules[]): Member[] {
  const members: Member[] = [];
  for (const node of fleet.nodes.values()) {
    const labelled = node.labels[Label.interfaceVersion] === INTERFACE_VERSION;
    const named = fleet.shadows.get(node.name);
    // The shadow of an earlier Node of the same name is left to the garbage collector.
    const shadow = named && (ownerOf(named) ?? node.uid) === node.uid ? named : undefined;
    const slot = fleet.ledger.data.slots[node.uid];
    if (!labelled && !shadow && !slot && !node.marks) continue;

    const rules = policies.find((policy) => matchesSelector(policy.nodeSelector, node.labels)) ?? policies.at(-1);
    if (!rules) throw new Error('The default policy is missing from the resolved policies.');
    const reported = shadow?.status?.host;
    const host = reported?.protocol === AGENT_PROTOCOL && reported.boot_id === node.bootId ? reported : undefined;
    const current = host ? shadow?.status?.current_version : (node.version ?? shadow?.status?.current_version);
    const pods = fleet.podsByNode.get(node.name);
    members.push({ node, labelled, rules, pods, shadow, attempt: shadow?.spec.attempt, slot, host, current });
  }
  return members;
}

/** Before our first attempt, the count that upstream left. */
export function failuresOf({ attempt, shadow }: Member): number {
  return attempt?.failures ?? shadow?.status?.crash_count ?? 0;
}
