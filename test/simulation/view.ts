import type { BudgetView, Fleet, Groups, NodeView, PodView } from '@brupop/controller/fleet/fleet';
import type { Policy } from '@brupop/models/policy';
import { type Change, emptyTables, type Kind, LEDGER, type Objects } from './cluster.ts';
import type { Stage } from './stage.ts';

const NONE: readonly never[] = [];

class Index<T> implements Groups<T> {
  readonly #groups = new Map<string, readonly T[]>();
  readonly #keyOf: (item: T) => string | undefined;

  constructor(keyOf: (item: T) => string | undefined) {
    this.#keyOf = keyOf;
  }

  get = (key: string): readonly T[] => this.#groups.get(key) ?? NONE;

  replace(before: T | undefined, after: T | undefined): void {
    const [from, to] = [before && this.#keyOf(before), after && this.#keyOf(after)];
    if (from)
      this.#groups.set(
        from,
        this.get(from).filter((item) => item !== before),
      );
    if (to) this.#groups.set(to, [...this.get(to), after!]);
  }
}

type Unwatched = Pick<Fleet, 'evictions' | 'gates' | 'jobErrors' | 'operator'>;

/** One controller's caches. Each kind has a watch of its own, which keeps its order but may fall behind the others. */
export class View {
  policies: readonly Policy[] = [];
  readonly #stage: Stage;
  readonly #onChange: () => void;
  readonly #tables = emptyTables();
  readonly #departed = new Map<string, NodeView>();
  readonly #podsByNode = new Index<PodView>((pod) => pod.node);
  readonly #podsByOwner = new Index<PodView>((pod) => pod.owner?.uid);
  readonly #podsByComponent = new Index<PodView>((pod) => pod.component);
  readonly #crashing = new Index<PodView>((pod) => (pod.crashing ? 'crashing' : undefined));
  readonly #budgets = new Index<BudgetView>((budget) => budget.namespace);
  readonly #backlogs = new Map<Kind, Change[]>();

  constructor(stage: Stage, onChange: () => void) {
    this.#stage = stage;
    this.#onChange = onChange;
    for (const [kind, table] of Object.entries(stage.cluster.tables)) {
      for (const [key, after] of table) this.#apply({ kind, key, after } as Change);
    }
    stage.cluster.watchers.add(this.#receive);
  }

  fleet({ evictions, gates, jobErrors, operator }: Unwatched): Fleet {
    return {
      evictions,
      gates,
      jobErrors,
      operator,
      nodes: this.#tables.node,
      departed: this.#departed,
      shadows: this.#tables.shadow,
      podsByNode: this.#podsByNode,
      podsByOwner: this.#podsByOwner,
      podsByComponent: this.#podsByComponent,
      crashingPods: this.#crashing.get('crashing'),
      budgetsByNamespace: this.#budgets,
      attachmentsByNode: { get: () => NONE },
      jobs: this.#tables.job,
      ledger: this.#tables.ledger.get(LEDGER)!,
      defaults: this.#stage.defaults,
    };
  }

  /** The watch is silent for `ms`, and then catches up one event at a time. */
  lag(kind: Kind, ms: number): void {
    if (this.#backlogs.has(kind)) return;
    const backlog: Change[] = [];
    this.#backlogs.set(kind, backlog);
    const catchUp = () => {
      const change = backlog.shift();
      if (!change) return void this.#backlogs.delete(kind);
      this.#watched(change);
      this.#stage.timeline.after(this.#stage.random() * 8, catchUp);
    };
    this.#stage.timeline.after(ms, catchUp);
  }

  /** A read that goes past the watch. */
  reread<K extends Kind>(kind: K, key: string): Objects[K] | undefined {
    const after = this.#stage.cluster.tables[kind].get(key);
    if (after === this.#tables[kind].get(key)) return after;
    // What the watch has yet to say of the object is older.
    const backlog = this.#backlogs.get(kind) ?? [];
    backlog.splice(0, backlog.length, ...backlog.filter((change) => change.key !== key));
    this.#apply({ kind, key, before: this.#tables[kind].get(key), after } as Change);
    return after;
  }

  close(): void {
    this.#stage.cluster.watchers.delete(this.#receive);
  }

  readonly #receive = (change: Change): void => {
    const backlog = this.#backlogs.get(change.kind);
    if (backlog) backlog.push(change);
    else this.#watched(change);
  };

  #watched(change: Change): void {
    if (change.kind === 'node' && change.before && !change.after) this.#departed.set(change.before.uid, change.before);
    this.#apply(change);
    this.#onChange();
  }

  #apply(change: Change): void {
    const table: Map<string, unknown> = this.#tables[change.kind];
    if (change.after) table.set(change.key, change.after);
    else table.delete(change.key);

    if (change.kind === 'pod') {
      for (const index of [this.#podsByNode, this.#podsByOwner, this.#podsByComponent, this.#crashing]) {
        index.replace(change.before, change.after);
      }
    }
    if (change.kind === 'budget') this.#budgets.replace(change.before, change.after);
    if (change.kind === 'policy') this.policies = [...this.#tables.policy.values()];
  }
}
