import type { Change, ChangeOf, LedgerFacts, NodeFacts, PodFacts, PolicyFacts, ShadowFacts } from './facts.ts';
import { HostHistory } from './hosts.ts';

export interface PlacedPod extends PodFacts {
  /** The revision at which it was bound to its node. */
  arrived: number;
}

function put<T>(map: Map<string, T>, key: string | undefined, value: T | undefined): void {
  if (key === undefined) return;
  if (value === undefined) map.delete(key);
  else map.set(key, value);
}

/** The cluster as it was at one revision. */
export class World {
  readonly hosts = new HostHistory();
  /** By name. */
  readonly nodes = new Map<string, NodeFacts>();
  /** By the node's name. */
  readonly shadows = new Map<string, ShadowFacts>();
  readonly policies = new Map<string, PolicyFacts>();
  /** By the controller pod's UID. */
  readonly budgetSettings = new Map<string, string>();
  ledger: LedgerFacts | undefined;
  /** The revision lies in a gap, so the rest of this picture may be out of date. */
  blind = false;
  /** By revision: the text of each patch that the operator made to a Node. */
  readonly operatorPatches = new Map<number, string>();
  readonly #pods = new Map<string, Map<string, PlacedPod>>();

  podsOn(node: string): PlacedPod[] {
    return [...(this.#pods.get(node)?.values() ?? [])];
  }

  /** This write is the operator's, and it names the field. */
  operatorWrote(revision: number, field: string): boolean {
    return this.operatorPatches.get(revision)?.includes(field) ?? false;
  }

  apply(change: Change): void {
    switch (change.kind) {
      case 'node':
        put(this.nodes, (change.after ?? change.before)?.name, change.after);
        break;
      case 'shadow':
        put(this.shadows, (change.after ?? change.before)?.node, change.after);
        break;
      case 'policy':
        put(this.policies, (change.after ?? change.before)?.name, change.after);
        break;
      case 'pod':
        this.#applyPod(change);
        break;
      case 'ledger':
        this.ledger = change.after;
    }
  }

  #applyPod({ uid, revision, before, after }: ChangeOf<'pod'>): void {
    put(this.budgetSettings, uid, after?.budgetSetting);
    const node = (after ?? before)?.node;
    if (node === undefined) return;
    const pods = this.#pods.get(node) ?? new Map<string, PlacedPod>();
    this.#pods.set(node, pods);
    put(pods, uid, after && { ...after, arrived: pods.get(uid)?.arrived ?? revision });
  }
}
