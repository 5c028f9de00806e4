import { isOlder, type KubeObject } from './wire.ts';

interface Entry<View> {
  uid: string;
  resourceVersion: string;
  view: View | undefined;
  /** We deleted it, and the watch has yet to say so. */
  deleted?: true;
}

export type Trim<Wire, View> = (object: Wire) => View | undefined;

/** `previous` is undefined for an addition, `next` for a removal. The store has changed by then. */
export type OnChange<View> = (previous: View | undefined, next: View | undefined, key: string) => void;

export interface Listing<Wire> {
  add: (key: string, object: Wire) => void;
  commit: (resourceVersion: string) => void;
}

/** Merges lists, watch events and answers to our own requests, in whatever order they come, so that time never runs back. */
export class Store<Wire extends KubeObject, View> {
  readonly #entries = new Map<string, Entry<View>>();
  readonly #trim: Trim<Wire, View>;
  readonly #onChange: OnChange<View> | undefined;
  #position = '0';

  constructor(trim: Trim<Wire, View>, onChange?: OnChange<View>) {
    this.#trim = trim;
    this.#onChange = onChange;
  }

  /** Every change up to this resourceVersion is in the store. */
  get position(): string {
    return this.#position;
  }

  /** Objects with no view count too. */
  get size(): number {
    return this.#entries.size;
  }

  get(key: string): View | undefined {
    return this.#entries.get(key)?.view;
  }

  *values(): Generator<View> {
    for (const { view } of this.#entries.values()) if (view !== undefined) yield view;
  }

  /** Nothing shows until `commit`, so a list that breaks off changes nothing. */
  beginListing(): Listing<Wire> {
    const before = new Set(this.#entries.values());
    const listed = new Map<string, Entry<View>>();
    return {
      add: (key, object) => {
        const known = this.#entries.get(key);
        const { uid, resourceVersion } = object.metadata;
        const unchanged = known?.resourceVersion === resourceVersion && known.uid === uid && !known.deleted;
        listed.set(key, unchanged ? known : this.#entryOf(object));
      },
      commit: (resourceVersion) => {
        const changes: Parameters<OnChange<View>>[] = [];
        for (const key of new Set([...this.#entries.keys(), ...listed.keys()])) {
          const [known, next] = [this.#entries.get(key), listed.get(key)];
          // Only what we learned during the list can be newer than it. Higher versions from before mean that etcd was
          // restored from a backup.
          if (known !== undefined && !before.has(known)) {
            const newer = isOlder(resourceVersion, known.resourceVersion) || (known.deleted && known.uid === next?.uid);
            if (newer) continue;
          }
          this.#put(key, next);
          if (known?.view !== next?.view) changes.push([known?.view, next?.view, key]);
        }
        this.#position = resourceVersion;
        for (const change of changes) this.#onChange?.(...change);
      },
    };
  }

  watched(key: string, object: Wire, deleted: boolean): void {
    const { resourceVersion } = object.metadata;
    const known = this.#entries.get(key);
    if (!deleted) this.#update(key, object);
    else if (known !== undefined && !isOlder(resourceVersion, known.resourceVersion)) this.#change(key, undefined);
    this.#position = resourceVersion;
  }

  bookmark(resourceVersion: string): void {
    this.#position = resourceVersion;
  }

  observe(key: string, object: Wire): void {
    // Otherwise the watch has already shown this version, and whatever came after it, a deletion included.
    if (isOlder(this.#position, object.metadata.resourceVersion)) this.#update(key, object);
  }

  observeDeleted(key: string, uid: string): void {
    const known = this.#entries.get(key);
    if (known?.uid === uid) this.#change(key, { ...known, view: undefined, deleted: true });
  }

  #update(key: string, object: Wire): void {
    const { uid, resourceVersion } = object.metadata;
    const known = this.#entries.get(key);
    if (known?.deleted && known.uid === uid) return;
    if (known === undefined || isOlder(known.resourceVersion, resourceVersion))
      this.#change(key, this.#entryOf(object));
  }

  #entryOf(object: Wire): Entry<View> {
    const { uid, resourceVersion } = object.metadata;
    return { uid, resourceVersion, view: this.#trim(object) };
  }

  #change(key: string, next: Entry<View> | undefined): void {
    const previous = this.get(key);
    this.#put(key, next);
    if (previous !== next?.view) this.#onChange?.(previous, next?.view, key);
  }

  #put(key: string, entry: Entry<View> | undefined): void {
    if (entry === undefined) this.#entries.delete(key);
    else this.#entries.set(key, entry);
  }
}
