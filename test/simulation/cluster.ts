import type { BudgetView, JobView, LedgerView, NodeView, PodView } from '@brupop/controller/fleet/fleet';
import { Ledger, LEDGER_FORMAT } from '@brupop/models/ledger';
import type { Policy } from '@brupop/models/policy';
import type { Shadow } from '@brupop/models/shadow';

export interface Objects {
  /** By name. */
  node: NodeView;
  /** By node name. */
  shadow: Shadow;
  /** By UID. */
  pod: PodView;
  budget: BudgetView;
  /** By `namespace/name`. */
  job: JobView;
  policy: Policy;
  ledger: LedgerView;
}
export type Kind = keyof Objects;
export type Tables = { [K in Kind]: Map<string, Objects[K]> };

export type Actor = 'controller' | 'agent' | 'kubernetes' | 'admin';

export type Change = {
  [K in Kind]: { kind: K; key: string; before?: Objects[K]; after?: Objects[K]; by: Actor };
}[Kind];

export const LEDGER = 'ledger';

export function emptyTables(): Tables {
  const table = <T>() => new Map<string, T>();
  return {
    node: table(),
    shadow: table(),
    pod: table(),
    budget: table(),
    job: table(),
    policy: table(),
    ledger: table(),
  };
}

/** What the Kubernetes API holds. Objects are replaced, never changed, and each write gets a resourceVersion. */
export class Cluster {
  readonly tables = emptyTables();
  readonly watchers = new Set<(change: Change) => void>();
  #revision = 0;
  #uids = 0;

  constructor() {
    const data = Ledger.parse({ format: LEDGER_FORMAT });
    this.put('ledger', LEDGER, { resourceVersion: '', annotations: {}, data }, 'controller');
  }

  get ledger(): LedgerView {
    return this.tables.ledger.get(LEDGER)!;
  }

  /** Of fixed length, like real ones, so that none is a prefix of another. */
  newUid(): string {
    return String(++this.#uids).padStart(12, 'u');
  }

  put<K extends Kind>(kind: K, key: string, object: Objects[K], by: Actor): void {
    const resourceVersion = String(++this.#revision);
    const after: Objects[K] =
      'metadata' in object
        ? { ...object, metadata: { ...object.metadata, resourceVersion } }
        : { ...object, resourceVersion };
    const before = this.tables[kind].get(key);
    this.tables[kind].set(key, after);
    this.#announce({ kind, key, before, after, by } as Change);
  }

  /** Does nothing if the object is gone. */
  update<K extends Kind>(kind: K, key: string, fields: Partial<Objects[K]>, by: Actor): void {
    const before = this.tables[kind].get(key);
    if (before) this.put(kind, key, { ...before, ...fields }, by);
  }

  delete(kind: Kind, key: string, by: Actor): void {
    const before = this.tables[kind].get(key);
    if (this.tables[kind].delete(key)) this.#announce({ kind, key, before, by } as Change);
  }

  pods(wanted: (pod: PodView) => boolean): PodView[] {
    const found = [];
    for (const pod of this.tables.pod.values()) if (wanted(pod)) found.push(pod);
    return found;
  }

  #announce(change: Change): void {
    for (const watcher of this.watchers) watcher(change);
  }
}

/** A JSON merge patch of labels or annotations. */
export function merged(
  entries: Readonly<Record<string, string>> = {},
  patch: Record<string, string | null> = {},
): Record<string, string> {
  const kept = Object.entries({ ...entries, ...patch }).filter(([, value]) => value !== null);
  return Object.fromEntries(kept) as Record<string, string>;
}
