import type { Attempt } from '@brupop/models/attempt';
import type { Slot } from '@brupop/models/ledger';
import type { Reason } from '@brupop/models/reasons';
import type { Context } from '../context.ts';
import { mayStart, type Standing } from '../queue/standing.ts';
import { isInstallable } from '../queue/target.ts';
import { compareVersions } from '../versions.ts';

/** The weight of the latest update in the running mean of their durations. */
const LATEST_WEIGHT = 0.3;
/** Other hosts are offered the release, and this one will be. */
const UNHEARD = new Set<Reason | undefined>(['WaitingForWave', 'HostBusy', 'UpdateCheckFailing']);

export function noteSlotTaken(context: Context, { policy, version, purpose }: Slot): void {
  const running = context.ledger.rollouts[policy];
  const replaces =
    running && running.version !== version && (purpose === 'Rollback' || compareVersions(version, running.version) > 0);
  if (!running || replaces) context.ledger.rollouts[policy] = { version, since: context.timestamp, updated: 0 };
}

export function noteUpdated({ ledger, now }: Context, { policy, since }: Slot, { times }: Attempt): void {
  const running = ledger.rollouts[policy];
  if (running) ledger.rollouts[policy] = { ...running, updated: running.updated + 1 };
  const took = (times.ended ? Date.parse(times.ended) : now) - Date.parse(since);
  const mean = ledger.slot_ms[policy] ?? took;
  ledger.slot_ms[policy] = Math.round(mean + LATEST_WEIGHT * (took - mean));
}

/** Ends the rollouts that have no node left, and opens or shuts upstream's cron trigger. */
export function settleRollouts(context: Context, standings: readonly Standing[], policies: ReadonlySet<string>): void {
  const { ledger } = context;
  const slots = Object.values(ledger.slots);
  const unfinished = new Set(slots.map((slot) => slot.policy));
  let triggered = false;
  for (const standing of standings) {
    const { member, target } = standing;
    const awaitsWave =
      UNHEARD.has(target.holds[0]?.reason) && target.version !== undefined && !(target.version in ledger.halts);
    if (member.labelled && (isInstallable(target) || awaitsWave)) unfinished.add(member.rules.name);
    if (member.rules.schedule.kind !== 'trigger' || !standing.calendar.window.open) continue;
    const working = member.node.uid in ledger.slots && member.attempt?.phase !== 'Ended';
    triggered ||= (ledger.triggered !== undefined && working) || mayStart(standing);
  }
  ledger.triggered = triggered ? (ledger.triggered ?? context.timestamp) : undefined;
  ledger.rollouts = Object.fromEntries(Object.entries(ledger.rollouts).filter(([policy]) => unfinished.has(policy)));
  ledger.slot_ms = Object.fromEntries(Object.entries(ledger.slot_ms).filter(([policy]) => policies.has(policy)));
}
