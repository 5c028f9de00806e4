import type { EventRecorder } from '@brupop/kube/events';
import { Resources } from '@brupop/kube/paths';
import { Annotation } from '@brupop/models/names';
import type { AttemptRecord } from '@brupop/models/record';
import type { Shadow } from '@brupop/models/shadow';
import type { Logger } from '@brupop/runtime/log';
import { LRUCache } from 'lru-cache';
import type { LedgerView, NodeView } from '../fleet/fleet.ts';
import { recordLogger } from '../history/log-record.ts';
import type { ControllerMetrics } from '../metrics/metrics.ts';
import { type Notice, rolloutNotices, stuckNotice } from '../notify/notices.ts';
import type { Notifier } from '../notify/notifier.ts';
import { nodeTransitions } from './transitions.ts';

const REMEMBERED_TRANSITIONS = 10_000;
const REPEAT_AFTER_MS = 10 * 60_000;

export interface AnnouncerOptions {
  log: Logger;
  events: Pick<EventRecorder, 'record'>;
  metrics: Pick<ControllerMetrics, 'recordAttempt'>;
  /** Absent when notifications are off. */
  notifier?: Pick<Notifier, 'send'> | undefined;
  logRecord?: (record: AttemptRecord) => void;
}

/** Tells people of writes that have succeeded. No method waits or fails. */
export class Announcer {
  readonly #options: AnnouncerOptions;
  readonly #logRecord: (record: AttemptRecord) => void;
  /** A write decided on a stale copy shows a transition again, and a reason may flap. */
  readonly #recent = new LRUCache<string, true>({ max: REMEMBERED_TRANSITIONS, ttl: REPEAT_AFTER_MS });

  constructor(options: AnnouncerOptions) {
    this.#options = options;
    this.#logRecord = options.logRecord ?? recordLogger();
  }

  shadowChanged({ name, uid }: Pick<NodeView, 'name' | 'uid'>, before: Shadow, after: Shadow): void {
    const { log, events, notifier } = this.#options;
    for (const { type, reason, message, attempt } of nodeTransitions(before, after)) {
      const key = [uid, attempt, reason].join();
      if (this.#recent.has(key)) continue;
      this.#recent.set(key, true);
      events.record({ subject: { resource: Resources.nodes, name, uid }, type, reason, message });
      log[type === 'Warning' ? 'warn' : 'info']({ node: name, reason, attempt }, message);
    }
    const stuck = stuckNotice(name, before, after);
    if (stuck) notifier?.send(stuck);
  }

  ledgerChanged(before: LedgerView, after: LedgerView): void {
    for (const notice of rolloutNotices(before.data, after.data)) this.#publish(notice);
    for (const version of Object.keys(before.data.halts)) {
      if (!(version in after.data.halts)) this.#options.log.info({ version }, 'the halt has ended');
    }
    const asked = before.annotations[Annotation.resume];
    const halted = Object.keys(before.data.halts);
    if (asked !== undefined && halted.every((version) => version in after.data.halts)) {
      this.#options.log.warn({ asked, halted }, 'the resume names no halted version, and is dropped');
    }
  }

  /** Only for a record that the history did not have. */
  attemptRecorded(record: AttemptRecord): void {
    this.#logRecord(record);
    this.#options.metrics.recordAttempt(record);
  }

  #publish(notice: Notice): void {
    const { text, ...fields } = notice;
    this.#options.log[notice.event === 'RolloutHalted' ? 'warn' : 'info'](fields, text);
    this.#options.notifier?.send(notice);
  }
}
