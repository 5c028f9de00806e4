import pLimit from 'p-limit';
import type { KubeClient } from '@brupop/kube/client';
import { hasCode } from '@brupop/kube/errors';
import { errorText } from '@brupop/runtime/errors';
import type { Logger } from '@brupop/runtime/log';
import { retry } from '@brupop/runtime/retry';

const CONCURRENT_WRITES = 32;

/** The object is gone, or another has taken its name. */
const OUTDATED = [404, 409];
const REFUSED = [400, 422];

/** The kubelets' way to the API server, which may be restarting. */
export class KubeletApi {
  readonly client: KubeClient;
  /** Aborts when the sandbox stops. */
  readonly signal: AbortSignal;
  readonly logger: Logger;
  readonly #limit = pLimit(CONCURRENT_WRITES);

  constructor(client: KubeClient, signal: AbortSignal, logger: Logger) {
    this.client = client;
    this.signal = signal;
    this.logger = logger;
  }

  /** Tries until the request succeeds or has lost its point, and then gives undefined. It never rejects. */
  async persist<T>(request: () => Promise<T>): Promise<T | undefined> {
    const { signal } = this;
    try {
      return await retry(() => this.#limit(request), {
        signal,
        maxMs: 1000,
        shouldRetry: (error) => !hasCode(error, ...OUTDATED, ...REFUSED),
      });
    } catch (error) {
      if (!signal.aborted && !hasCode(error, ...OUTDATED)) this.logger.warn(errorText(error));
      return undefined;
    }
  }

  /** A strategic merge, which keeps the conditions that others have set. The UID protects a successor of the same name. */
  patchStatus<T>(path: string, uid: string, status: object): Promise<T> {
    const headers = { 'content-type': 'application/strategic-merge-patch+json' };
    return this.client.patch(`${path}/status`, { metadata: { uid }, status }, { headers, signal: this.signal });
  }
}
