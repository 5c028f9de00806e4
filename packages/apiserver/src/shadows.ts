import { WatchCache } from '@brupop/kube/cache';
import type { KubeClient } from '@brupop/kube/client';
import { hasCode } from '@brupop/kube/errors';
import { mergePatchBetween } from '@brupop/kube/merge-patch';
import { objectPath, Resources } from '@brupop/kube/paths';
import { nodeNameOf, shadowName } from '@brupop/models/names';
import type { Orders } from '@brupop/models/protocol';
import type { Shadow } from '@brupop/models/shadow';
import { backoffMs } from '@brupop/runtime/backoff';
import { sleep } from '@brupop/runtime/clock';
import { FailureLog } from '@brupop/runtime/failure-log';
import type { Logger } from '@brupop/runtime/log';
import type { Caller } from './auth/identity.ts';
import type { AgentStatus, Decision } from './decide/decision.ts';
import { nodeUidOf, ordersOf } from './decide/orders.ts';
import { Refusal } from './refusal.ts';

export interface ShadowsOptions {
  client: KubeClient;
  logger: Logger;
  namespace: string;
  onChange: (nodeName: string) => void;
}

const MAX_WRITE_TRIES = 8;
const REQUEST = { timeoutMs: 10_000 };

/** Longer than a restart of the API server. After that, another replica may well have the better view. */
const STALE_AFTER_MS = 60_000;

/** Keeps what decide/ reads. The rest, managedFields and the baseline above all, is most of a shadow. */
function trim({ metadata, spec, status }: Shadow): Shadow {
  const { name, uid, resourceVersion, ownerReferences } = metadata;
  const { current_version, target_version, host, claim, reason, message } = status ?? {};
  // Anybody who may create shadows can create one without a spec.
  const { state = 'Idle', permit, attempt } = (spec as Partial<Shadow['spec']> | undefined) ?? {};
  return {
    metadata: { name, uid, resourceVersion, ownerReferences },
    spec: {
      state,
      permit,
      attempt: attempt?.phase === 'Ended' ? undefined : attempt && { ...attempt, baseline: undefined },
    },
    status: { current_version, target_version, host, claim, reason, message },
  };
}

function ownedBy(caller: Caller, shadow: Shadow | undefined): Shadow | undefined {
  return shadow !== undefined && nodeUidOf(shadow) === caller.nodeUid ? shadow : undefined;
}

/** Each caller's way to its own shadow, and to no other. */
export class Shadows {
  readonly #options: ShadowsOptions;
  readonly #cache: WatchCache<Shadow, Shadow>;
  readonly #failureLog: FailureLog;

  constructor(options: ShadowsOptions) {
    const { client, logger, namespace, onChange } = options;
    this.#options = options;
    this.#failureLog = new FailureLog(logger, 'writing shadows');
    this.#cache = new WatchCache({
      client,
      logger,
      resource: Resources.shadows,
      namespace,
      trim,
      onChange: (_previous, _next, name) => onChange(nodeNameOf(name)),
    });
  }

  /** `ordersFor` can be believed. */
  get current(): boolean {
    const { unbroken, since } = this.#cache.health;
    return unbroken || (this.#cache.synced && Date.now() - since < STALE_AFTER_MS);
  }

  watch(signal: AbortSignal): Promise<void> {
    return this.#cache.run(signal);
  }

  ordersFor(caller: Caller): Orders {
    return ordersOf(ownedBy(caller, this.#cache.get(shadowName(caller.nodeName))), this.#cache.size);
  }

  /** Carries out what `decide` says of the caller's shadow as it really is. Rejects with a Refusal. */
  async update(caller: Caller, decide: (shadow: Shadow) => Decision): Promise<Orders> {
    try {
      const shadow = await this.#update(caller, decide);
      this.#failureLog.succeeded();
      return ordersOf(shadow);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      if (hasCode(error, 422)) throw new Refusal(422, error.explanation);
      this.#failureLog.failed(error, { node: caller.nodeName });
      throw new Refusal(503, 'the Kubernetes API did not confirm the request');
    }
  }

  async #update(caller: Caller, decide: (shadow: Shadow) => Decision): Promise<Shadow> {
    const name = shadowName(caller.nodeName);
    // The cache can only save the read before a write, whose precondition catches a stale copy. Nothing would catch a
    // stale refusal or a stale "already done".
    const cached = ownedBy(caller, this.#cache.get(name));
    const guess = cached && decide(cached);
    const written = cached && guess?.kind === 'write' ? await this.#write(cached, guess.status) : undefined;
    if (written !== undefined) return written;

    for (let tries = 1; tries <= MAX_WRITE_TRIES; tries++) {
      const shadow = await this.#read(caller);
      const decision = decide(shadow);
      if (decision.kind === 'refuse') throw new Refusal(409, decision.message);
      const result = decision.kind === 'write' ? await this.#write(shadow, decision.status) : shadow;
      if (result !== undefined) return result;
      await sleep(backoffMs(tries, { firstMs: 5, maxMs: 250 }));
    }
    throw new Refusal(503, `${name} keeps changing`);
  }

  async #read(caller: Caller): Promise<Shadow> {
    const { client, namespace } = this.#options;
    const name = shadowName(caller.nodeName);
    const shadow = await client.getOrUndefined<Shadow>(objectPath(Resources.shadows, name, namespace), REQUEST);
    if (shadow === undefined) throw new Refusal(404, `there is no shadow ${name}`);
    this.#cache.observe(shadow);
    if (!ownedBy(caller, shadow)) throw new Refusal(404, `${name} is of another Node than the token, of the same name`);
    return trim(shadow);
  }

  /** Undefined if the shadow has changed or gone since it was read. */
  async #write(shadow: Shadow, fields: AgentStatus): Promise<Shadow | undefined> {
    const { client, namespace } = this.#options;
    const { name, resourceVersion } = shadow.metadata;
    const status = mergePatchBetween(shadow.status, { ...shadow.status, ...fields });
    try {
      const path = objectPath(Resources.shadows, name, namespace, 'status');
      const written = await client.patch<Shadow>(path, { metadata: { resourceVersion }, status }, REQUEST);
      this.#cache.observe(written);
      return written;
    } catch (error) {
      if (hasCode(error, 404, 409)) return undefined;
      throw error;
    }
  }
}
