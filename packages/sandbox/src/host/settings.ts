import semver from 'semver';
import { z } from 'zod';
import type { Timers } from './clock.ts';
import { type HostReply, json, NO_CONTENT, refusal } from './reply.ts';
import { SEEDS } from './repository.ts';

const UpdateSettings = z.strictObject({
  'metadata-base-url': z.string(),
  'targets-base-url': z.string(),
  seed: z
    .int()
    .min(0)
    .max(SEEDS - 1),
  'version-lock': z.string().refine((lock) => lock === 'latest' || (/^v?\d\S*$/.test(lock) && semver.valid(lock))),
  'ignore-waves': z.boolean(),
});
export type UpdateSettings = z.infer<typeof UpdateSettings>;

const Patch = z.strictObject({ updates: UpdateSettings.partial().optional() });

const DEFAULTS: UpdateSettings = {
  'metadata-base-url': 'https://repo.example/metadata/',
  'targets-base-url': 'https://repo.example/targets/',
  seed: 0,
  'version-lock': 'latest',
  'ignore-waves': false,
};

function fullName(key: string): string {
  return `settings.updates.${key}`;
}

/** The data store, its transactions, and the two files that are rewritten from it some time after a commit. */
export class Settings {
  committed: UpdateSettings;
  /** What lists and installs releases reads this. Undefined while the file is half written. */
  updaterFile: UpdateSettings | undefined;
  /** What fills in `chosen_update` reads this. */
  chooserFile: UpdateSettings;
  readonly #transactions = new Map<string, Partial<UpdateSettings>>();

  constructor(initial: Partial<UpdateSettings> = {}) {
    this.committed = this.updaterFile = this.chooserFile = { ...DEFAULTS, ...initial };
  }

  get(query: URLSearchParams): HostReply {
    const prefix = query.get('prefix');
    const keys = query.get('keys');
    if (prefix === '' || keys === '') return refusal(400, `Input '${keys === '' ? 'keys' : 'prefix'}' cannot be empty`);
    const wanted = Object.entries(this.committed).filter(([key]) =>
      keys === null ? `updates.${key}`.startsWith(prefix ?? '') : keys.split(',').includes(fullName(key)),
    );
    return json(wanted.length > 0 ? { updates: Object.fromEntries(wanted) } : {});
  }

  patch(transaction: string, body: string): HostReply {
    try {
      const { updates } = Patch.parse(JSON.parse(body));
      this.#transactions.set(transaction, { ...this.#transactions.get(transaction), ...updates });
      return NO_CONTENT;
    } catch (error) {
      return refusal(
        400,
        `Json deserialize error: ${error instanceof z.ZodError ? z.prettifyError(error) : String(error)}`,
      );
    }
  }

  discard(transaction: string): HostReply {
    return json(Object.keys(this.#take(transaction)).map(fullName));
  }

  commit(transaction: string, timers: Timers, applyMs: number): HostReply {
    const changes = this.#take(transaction);
    const keys = Object.keys(changes).map(fullName);
    if (keys.length === 0) return refusal(422, 'Tried to commit with no pending changes');
    this.committed = { ...this.committed, ...changes };
    // A command that comes too soon sees the old values, then a torn file, then two files that disagree.
    timers.after(applyMs / 3, () => {
      this.updaterFile = undefined;
      timers.after(applyMs / 3, () => {
        this.updaterFile = this.committed;
        timers.after(applyMs / 3, () => (this.chooserFile = this.committed));
      });
    });
    return json(keys.reverse());
  }

  /** An administrator's change, applied at once. */
  set(changes: Partial<UpdateSettings>): void {
    this.committed = this.updaterFile = this.chooserFile = { ...this.committed, ...changes };
  }

  boot(): void {
    this.#transactions.clear();
    this.set({});
  }

  #take(transaction: string): Partial<UpdateSettings> {
    const changes = this.#transactions.get(transaction) ?? {};
    this.#transactions.delete(transaction);
    return changes;
  }
}
