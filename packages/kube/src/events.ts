import { randomBytes } from 'node:crypto';
import { FailureLog } from '@brupop/runtime/failure-log';
import type { Logger } from '@brupop/runtime/log';
import { retry } from '@brupop/runtime/retry';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { KubeClient } from './client.ts';
import { ApiError, isConflict, retryAfterMs } from './errors.ts';
import { collectionPath, type Resource, Resources } from './paths.ts';

export interface EventSubject {
  resource: Resource;
  name: string;
  namespace?: string;
  /** `kubectl describe` finds Events by it. */
  uid: string;
}

export interface NewEvent {
  subject: EventSubject;
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

export interface RecorderOptions {
  client: Pick<KubeClient, 'create'>;
  logger: Logger;
  /** Shown in the From column. */
  component: string;
  /** How long an identical Event is left out. */
  repeatAfterMs?: number;
}

/** Room for every slot of the largest budget to change phase a few times at once. Warnings are the last to be dropped. */
const MAX_QUEUED = { Normal: 4000, Warning: 5000 };
const WRITES_AT_ONCE = 8;
const MAX_REMEMBERED = 10_000;
const MAX_MESSAGE_LENGTH = 1024;
const MAX_NAME_PREFIX_LENGTH = 230;

/** Writes Events in the background, each subject's in order. They are a courtesy: when they cannot be written, they are dropped. */
export class EventRecorder {
  readonly #options: RecorderOptions;
  readonly #recent: LRUCache<string, true>;
  readonly #failureLog: FailureLog;
  #queued = 0;
  readonly #limit = pLimit(WRITES_AT_ONCE);
  /** By the UID of each subject that has Events waiting: when its last is written. */
  readonly #written = new Map<string, Promise<void>>();

  constructor(options: RecorderOptions) {
    this.#options = options;
    this.#recent = new LRUCache({ max: MAX_REMEMBERED, ttl: options.repeatAfterMs ?? 10 * 60_000 });
    this.#failureLog = new FailureLog(options.logger, 'recording Events');
  }

  /** Never waits and never throws. */
  record(event: NewEvent): void {
    const key = [event.subject.uid, event.type, event.reason, event.message].join('\n');
    if (this.#recent.has(key)) return;
    if (this.#queued >= MAX_QUEUED[event.type]) {
      this.#failureLog.failed('too many are waiting');
      return;
    }
    this.#recent.set(key, true);
    this.#queued++;
    const time = new Date().toISOString();
    const { uid } = event.subject;
    const written = Promise.resolve(this.#written.get(uid)).then(async () => {
      await this.#limit(() => this.#write(event, time));
      this.#queued--;
      if (this.#written.get(uid) === written) this.#written.delete(uid);
    });
    this.#written.set(uid, written);
  }

  /** Resolves when the Events recorded so far are written or dropped, or after `withinMs`. */
  flush(withinMs: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, withinMs);
      void Promise.all(this.#written.values()).then(() => {
        clearTimeout(timer);
        resolve();
      });
    });
  }

  async #write({ subject, type, reason, message }: NewEvent, time: string): Promise<void> {
    const { client, component } = this.#options;
    const { resource, name, namespace, uid } = subject;
    const body = {
      metadata: { name: `${name.slice(0, MAX_NAME_PREFIX_LENGTH)}.${randomBytes(8).toString('hex')}` },
      involvedObject: { apiVersion: resource.apiVersion, kind: resource.kind, name, namespace, uid },
      type,
      reason,
      message: message.slice(0, MAX_MESSAGE_LENGTH),
      source: { component },
      reportingComponent: component,
      firstTimestamp: time,
      lastTimestamp: time,
      count: 1,
    };
    // Kubernetes accepts the Events of cluster-scoped objects only in `default`.
    const path = collectionPath(Resources.events, namespace ?? 'default');
    try {
      await retry(() => client.create(path, body), { retries: 3, firstMs: 500, shouldRetry: mayPass, retryAfterMs });
      // A full queue that merely moves has not recovered.
      if (this.#queued === 1) this.#failureLog.succeeded();
    } catch (error) {
      // A conflict means that an earlier try did arrive.
      if (!isConflict(error)) this.#failureLog.failed(error);
    }
  }
}

function mayPass(error: Error): boolean {
  return !(error instanceof ApiError) || error.code === 429 || error.code >= 500;
}
