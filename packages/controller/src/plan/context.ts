import { Expedite, type Ledger, RollbackRequest } from '@brupop/models/ledger';
import { Annotation, LEDGER_NAME } from '@brupop/models/names';
import { timestamp } from '@brupop/models/primitives';
import type { Timeouts } from '@brupop/models/timeouts';
import type { Fleet, LedgerView } from '../fleet/fleet.ts';
import { parseJson } from '../fleet/json.ts';
import type { Gate } from '../policy/rules.ts';
import { timeoutsOf } from '../policy/timeouts.ts';

/** What one run of the planner knows, and what it has collected so far. */
export class Context {
  readonly fleet: Fleet;
  readonly now: number;
  readonly timeouts: Timeouts;
  /** The ledger as this plan would leave it. A slot counts as held only once it is in `fleet.ledger`. */
  readonly ledger: Ledger;
  readonly paused: string | undefined;
  readonly expedite: Expedite | undefined;
  readonly expediteExpired: boolean;
  readonly rollback: RollbackRequest | undefined;
  /** Somebody has asked for something that cannot be read. Until it can, we do not know what they want to happen. */
  readonly garbled: string | undefined;
  /** By version and kind of node: when a host was first offered it. */
  readonly firstOffers = new Map<string, string>();
  readonly gatesToAsk = new Map<string, Gate>();
  wakeAt = Infinity;

  constructor(fleet: Fleet, now: number) {
    this.fleet = fleet;
    this.now = now;
    this.timeouts = timeoutsOf(fleet.defaults);
    const { slots, halts, releases, outages, rollouts, slot_ms } = fleet.ledger.data;
    this.ledger = {
      ...fleet.ledger.data,
      slots: { ...slots },
      halts: { ...halts },
      releases: { ...releases },
      outages: { ...outages },
      rollouts: { ...rollouts },
      slot_ms: { ...slot_ms },
      defaults: fleet.defaults,
    };
    this.paused = pauseOf(fleet.ledger);
    const expedite = parseJson(Expedite, fleet.ledger.annotations[Annotation.expedite]);
    this.expediteExpired = expedite !== undefined && this.reached(Date.parse(expedite.expires));
    this.expedite = this.expediteExpired ? undefined : expedite;
    const { annotations } = fleet.ledger;
    this.rollback = parseJson(RollbackRequest, annotations[Annotation.rollback]);
    this.garbled =
      garbled(annotations, Annotation.rollback, this.rollback, '{"from":"1.21.0","to":"1.20.0"}') ??
      garbled(
        annotations,
        Annotation.expedite,
        expedite,
        '{"version":"1.21.0","maxUnavailable":3,"expires":"2027-03-01T12:00:00Z"}',
      );
  }

  get timestamp(): string {
    return timestamp(this.now);
  }

  /** Whether the time has come. If not, the plan asks to be woken then, so no deadline can be slept through. */
  reached(time: number): boolean {
    if (this.now >= time) return true;
    if (time < this.wakeAt) this.wakeAt = time;
    return false;
  }

  elapsed(since: string, ms: number): boolean {
    return this.reached(Date.parse(since) + ms);
  }
}

function garbled(
  annotations: LedgerView['annotations'],
  key: string,
  parsed: object | undefined,
  example: string,
): string | undefined {
  if (parsed || !(key in annotations)) return undefined;
  return `The annotation ${key} on ConfigMap ${LEDGER_NAME} cannot be read. Remove it, or write it like ${example}.`;
}

export function pauseOf(ledger: LedgerView): string | undefined {
  const reason = ledger.annotations[Annotation.paused]?.trim();
  if (reason === undefined || reason.toLowerCase() === 'false') return undefined;
  return reason || 'no reason given';
}
