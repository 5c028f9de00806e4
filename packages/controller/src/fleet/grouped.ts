import type { Groups } from './fleet.ts';

const NONE: readonly never[] = [];

/** An index. A group's array is built when it is next asked for, so a change costs the same in a group of any size. */
export class Grouped<Item> implements Groups<Item> {
  readonly #groupOf: (item: Item) => string | undefined;
  readonly #groups = new Map<string, { items: Set<Item>; list: readonly Item[] | undefined }>();

  constructor(groupOf: (item: Item) => string | undefined) {
    this.#groupOf = groupOf;
  }

  get(key: string): readonly Item[] {
    const group = this.#groups.get(key);
    return group ? (group.list ??= [...group.items]) : NONE;
  }

  replace(previous: Item | undefined, next: Item | undefined): void {
    if (previous) this.#change(previous, (items) => items.delete(previous));
    if (next) this.#change(next, (items) => items.add(next));
  }

  #change(item: Item, edit: (items: Set<Item>) => unknown): void {
    const key = this.#groupOf(item);
    if (!key) return;
    const items = this.#groups.get(key)?.items ?? new Set<Item>();
    edit(items);
    if (items.size > 0) this.#groups.set(key, { items, list: undefined });
    else this.#groups.delete(key);
  }
}
