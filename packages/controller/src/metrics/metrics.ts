import { Outcome } from '@brupop/models/attempt';
import { REASONS } from '@brupop/models/reasons';
import type { AttemptRecord } from '@brupop/models/record';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { phaseDurations, TIMED_PHASES } from '../history/phases.ts';
import { NOTIFY_RESULTS, type NotifyResult } from '../notify/notifier.ts';
import { boundedCause, FLEET_GAUGES, type FleetGauge, type Observation } from './fleet-gauges.ts';

const PHASE_BUCKETS_SECONDS = [1, 5, 15, 30, 60, 120, 300, 600, 1200, 3600, 14_400];

/** The controller's metrics. Only the leader describes the fleet, so that a sum over the replicas counts it once. */
export class ControllerMetrics {
  readonly registry = new Registry();
  readonly #now: () => number;
  #leading = false;
  #observation: Observation | undefined;

  readonly #leader = new Gauge({
    name: 'brupop_controller_leader',
    help: '1 on the replica that leads.',
    registers: [this.registry],
  });
  readonly #attempts = new Counter({
    name: 'brupop_attempts_total',
    help: 'Attempts that have ended.',
    labelNames: ['outcome'],
    registers: [this.registry],
  });
  readonly #failures = new Counter({
    name: 'brupop_attempt_failures_total',
    help: 'Attempts that have failed.',
    labelNames: ['cause'],
    registers: [this.registry],
  });
  readonly #phases = new Histogram({
    name: 'brupop_phase_duration_seconds',
    help: 'How long each phase took, counted when its attempt ends.',
    labelNames: ['phase'],
    buckets: PHASE_BUCKETS_SECONDS,
    registers: [this.registry],
  });
  readonly #notifications = new Counter({
    name: 'brupop_notifications_total',
    help: 'Notifications by what became of them.',
    labelNames: ['result'],
    registers: [this.registry],
  });
  readonly #certificateExpiry = new Gauge({
    name: 'brupop_certificate_expiry_timestamp_seconds',
    help: 'When the certificate expires.',
    labelNames: ['certificate'],
    registers: [this.registry],
  });

  constructor(now: () => number = Date.now) {
    this.#now = now;
    for (const gauge of FLEET_GAUGES) this.#register(gauge);
    // Prometheus cannot see the first increase of a series that it never saw at zero.
    for (const outcome of Outcome.options) this.#attempts.inc({ outcome }, 0);
    for (const [cause, info] of Object.entries(REASONS)) if (info.class === 'failed') this.#failures.inc({ cause }, 0);
    for (const phase of TIMED_PHASES) this.#phases.zero({ phase });
    for (const result of NOTIFY_RESULTS) this.#notifications.inc({ result }, 0);
  }

  setLeader(leading: boolean): void {
    this.#leading = leading;
    this.#leader.set(Number(leading));
  }

  /** Only keeps the references: plans are far more frequent than scrapes. */
  setPlan(plan: Observation['plan'], fleet: Observation['fleet']): void {
    this.#observation = { plan, fleet };
  }

  recordAttempt({ outcome, cause, times }: AttemptRecord): void {
    this.#attempts.inc({ outcome });
    if (outcome === 'Failed') this.#failures.inc({ cause: boundedCause(cause) });
    for (const { phase, ms } of phaseDurations(times)) this.#phases.observe({ phase }, ms / 1000);
  }

  recordNotification(result: NotifyResult): void {
    this.#notifications.inc({ result });
  }

  setCertificateExpiry(certificate: string, epochMs: number): void {
    this.#certificateExpiry.set({ certificate }, epochMs / 1000);
  }

  #register({ measure, ...description }: FleetGauge): void {
    const gauge: Gauge = new Gauge({
      ...description,
      registers: [this.registry],
      collect: () => {
        gauge.reset();
        // reset() leaves a gauge without labels at zero, which a standby has no grounds to say.
        gauge.remove({});
        if (!this.#leading || !this.#observation) return;
        for (const { labels = {}, value } of measure(this.#observation, this.#now())) gauge.set(labels, value);
      },
    });
  }
}
