import { setMaxListeners } from 'node:events';
import { backoffMs } from '@brupop/runtime/backoff';
import { sleep } from '@brupop/runtime/clock';
import { FailureLog } from '@brupop/runtime/failure-log';
import type { Logger } from '@brupop/runtime/log';
import type { V1Lease } from '@kubernetes/client-node';
import { WatchCache } from './cache.ts';
import type { KubeClient } from './client.ts';
import { hasCode, retryAfterMs } from './errors.ts';
import { objectPath, Resources } from './paths.ts';
import { Wakeup } from './wakeup.ts';
import type { Stored } from './wire.ts';

type Lease = Stored<V1Lease>;

export interface Term {
  /** Aborts when the Lease is lost, on `stepDown`, and when the election is stopped. */
  readonly signal: AbortSignal;
  /** Ask right before each write. Unlike the signal, it is false at once in a process woken from a freeze. */
  isValid: () => boolean;
  /** Ends the term, and leaves the Lease to others for one lease duration. */
  stepDown: () => void;
}

export interface ElectionOptions {
  client: KubeClient;
  logger: Logger;
  namespace: string;
  name: string;
  /** Names the pod, such as `NAME_UID`. A restarted process takes over at once from a holder of the same identity. */
  identity: string;
  leaseMs?: number;
}

/** Does the leader's work until `term.signal` aborts, and settles only when all of it has stopped. */
export type Lead = (term: Term) => Promise<void>;

const DEFAULT_LEASE_MS = 15_000;

// As shares of the lease. The last third is the margin for requests in flight and for clocks of different speeds.
const VALID_SHARE = 2 / 3;
const RENEW_SHARE = 1 / 5;
const REQUEST_SHARE = 1 / 3;

/** The monotonic clock stops while a machine is suspended, and the wall clock can be set back, so we read both. */
function startStopwatch(): () => number {
  const [monotonic, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - monotonic, Date.now() - wall);
}

/** The API server insists on six fractional digits. */
function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}

function holderOf(lease: Lease | undefined): string {
  return lease?.spec?.holderIdentity ?? '';
}

/** Leader election on a Lease. No clock is compared with another machine's: a lease runs from when we saw it renewed. */
export class Election {
  readonly #options: ElectionOptions;
  readonly #leaseMs: number;
  readonly #path: string;
  readonly #cache: WatchCache<Lease, Lease>;
  readonly #failureLog: FailureLog;
  readonly #wakeup = new Wakeup();
  /** On the monotonic clock. */
  #notBefore = 0;
  #endTerm: ((why: string) => void) | undefined;

  constructor(options: ElectionOptions) {
    const { client, logger, namespace, name } = options;
    this.#options = options;
    this.#leaseMs = options.leaseMs ?? DEFAULT_LEASE_MS;
    this.#path = objectPath(Resources.leases, name, namespace);
    this.#failureLog = new FailureLog(logger, 'writing the Lease');
    this.#cache = new WatchCache<Lease, Lease>({
      client,
      logger,
      resource: Resources.leases,
      namespace,
      name,
      trim: (lease) => lease,
      onChange: (previous, next) => this.#changed(previous, next),
      onHealth: this.#wakeup.call,
    });
  }

  /** The Lease has been read, so this process is able to take over. */
  get synced(): boolean {
    return this.#cache.synced;
  }

  /** When the holder took the Lease, by its own clock, so nothing that has to be safe may rest on it. */
  get heldSince(): number | undefined {
    const lease = this.#lease();
    return (holderOf(lease) && Date.parse(lease?.spec?.acquireTime ?? '')) || undefined;
  }

  /** Calls `lead` for each term until `signal` aborts. If `lead` rejects, so does this, after releasing the Lease. */
  async run(lead: Lead, signal: AbortSignal): Promise<void> {
    const watching = new AbortController();
    const watch = this.#cache.run(watching.signal);
    try {
      while (!signal.aborted) {
        const waitMs = this.#cache.synced ? this.#notBefore - performance.now() : Infinity;
        if (waitMs > 0) {
          await this.#wakeup.sleep(waitMs, signal);
          continue;
        }
        const sinceAcquired = startStopwatch();
        if (await this.#tryToHold()) await this.#serveTerm(lead, sinceAcquired, signal);
        else await sleep(this.#retryMs(), signal);
      }
    } finally {
      watching.abort();
      await watch;
    }
  }

  #changed(previous: Lease | undefined, next: Lease | undefined): void {
    const { identity } = this.#options;
    if (holderOf(next) !== identity) this.#endTerm?.('the Lease was deleted or taken');
    if (![identity, ''].includes(holderOf(next))) {
      this.#notBefore = performance.now() + (next?.spec?.leaseDurationSeconds ?? 0) * 1000;
    } else if (next !== undefined && next.metadata.uid === previous?.metadata.uid) {
      // Released by another. A deleted Lease is not: its holder may not know yet.
      if (![identity, ''].includes(holderOf(previous))) this.#notBefore = 0;
    }
    this.#wakeup.call();
  }

  async #serveTerm(lead: Lead, sinceAcquired: () => number, signal: AbortSignal): Promise<void> {
    const { logger } = this.#options;
    const [ended, workStopped] = [new AbortController(), new AbortController()];
    setMaxListeners(0, ended.signal);
    const validMs = this.#leaseMs * VALID_SHARE;
    let sinceRenewed = sinceAcquired;
    let yielding = false as boolean;

    const end = (why: string): void => {
      if (ended.signal.aborted) return;
      logger.info({ why }, 'no longer leading');
      ended.abort();
    };
    const stop = (): void => end('the process is stopping');
    const term: Term = {
      signal: ended.signal,
      isValid: () => !ended.signal.aborted && sinceRenewed() < validMs,
      stepDown: () => {
        yielding ||= !ended.signal.aborted;
        end('stepping down');
      },
    };
    const expire = async (): Promise<void> => {
      while (term.isValid()) await sleep(validMs - sinceRenewed(), ended.signal);
      end('the Lease could not be renewed in time');
    };
    // Goes on after the term has ended, so that nobody takes over from work that is slow to stop.
    const renew = async (): Promise<void> => {
      for (let waitMs = this.#leaseMs * RENEW_SHARE; ;) {
        await sleep(waitMs, workStopped.signal);
        if (workStopped.signal.aborted || sinceRenewed() >= validMs || !this.#holds()) return;
        const sinceSent = startStopwatch();
        const renewed = await this.#tryToHold();
        // A term that has once been invalid stays so.
        if (renewed && sinceRenewed() < validMs) sinceRenewed = sinceSent;
        waitMs = Math.min(this.#leaseMs * RENEW_SHARE, renewed ? Infinity : this.#retryMs());
      }
    };

    logger.info('leading');
    this.#endTerm = end;
    signal.addEventListener('abort', stop);
    if (signal.aborted) stop();
    if (!this.#holds()) end('the Lease was deleted or taken');
    const upkeep = Promise.all([expire(), renew()]);
    try {
      if (term.isValid()) await lead(term);
    } catch (error) {
      const interrupted = ended.signal.aborted && (error as Error).name === 'AbortError';
      if (!interrupted) throw error;
    } finally {
      if (term.isValid()) term.stepDown();
      workStopped.abort();
      await upkeep;
      this.#endTerm = undefined;
      signal.removeEventListener('abort', stop);
      if (yielding) this.#notBefore = performance.now() + this.#leaseMs;
      await this.#release();
    }
  }

  #lease(): Lease | undefined {
    return this.#cache.get(this.#options.name);
  }

  #holds(): boolean {
    return holderOf(this.#lease()) === this.#options.identity;
  }

  /** Acquires or renews, if the Lease is still as we last saw it. */
  async #tryToHold(): Promise<boolean> {
    const { identity } = this.#options;
    const lease = this.#lease() ?? (await this.#create());
    if (lease === undefined) return false;
    const now = microTime();
    const takeOver = { acquireTime: now, leaseTransitions: (lease.spec?.leaseTransitions ?? 0) + 1 };
    return this.#swap(lease, {
      ...(holderOf(lease) !== identity && takeOver),
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(this.#leaseMs / 1000),
      renewTime: now,
    });
  }

  /** By apply, because RBAC cannot restrict `create` to a name. It sets no field, so it cannot displace a holder. */
  async #create(): Promise<Lease | undefined> {
    const { client, name } = this.#options;
    const { apiVersion, kind } = Resources.leases;
    try {
      const lease = await client.apply<Lease>(this.#path, { apiVersion, kind, metadata: { name } }, this.#deadline());
      this.#cache.observe(lease);
      return holderOf(lease) === '' ? lease : undefined;
    } catch (error) {
      this.#failureLog.failed(error);
      return undefined;
    }
  }

  async #release(): Promise<void> {
    // The second try is for a renewal whose answer was lost. After that, the Lease just runs out.
    for (let tries = 0; tries < 2; tries++) {
      const lease = this.#lease();
      if (lease === undefined || !this.#holds()) return;
      await this.#swap(lease, { holderIdentity: null });
      if (this.#lease() === lease) return;
    }
  }

  async #swap(lease: Lease, spec: object): Promise<boolean> {
    const { client } = this.#options;
    const { resourceVersion } = lease.metadata;
    try {
      this.#cache.observe(await client.patch(this.#path, { metadata: { resourceVersion }, spec }, this.#deadline()));
      this.#failureLog.succeeded();
      return true;
    } catch (error) {
      if (hasCode(error, 404, 409)) await this.#reread(lease);
      else this.#failureLog.failed(error);
      this.#notBefore = Math.max(this.#notBefore, performance.now() + retryAfterMs(error));
      return false;
    }
  }

  /** The watch may be behind or broken. */
  async #reread(stale: Lease): Promise<void> {
    try {
      const lease = await this.#options.client.getOrUndefined<Lease>(this.#path, this.#deadline());
      if (lease === undefined) this.#cache.observeDeleted(stale.metadata);
      else this.#cache.observe(lease);
    } catch (error) {
      this.#failureLog.failed(error);
    }
  }

  #deadline(): { timeoutMs: number } {
    return { timeoutMs: Math.round(this.#leaseMs * REQUEST_SHARE) };
  }

  #retryMs(): number {
    return backoffMs(this.#failureLog.failures, { firstMs: 200, maxMs: 5000 });
  }
}
