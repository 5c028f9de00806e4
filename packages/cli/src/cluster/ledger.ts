import type { LedgerView } from '@brupop/controller/fleet/fleet';
import { parseJson } from '@brupop/controller/fleet/json';
import { pauseOf as pauseOfLedger } from '@brupop/controller/plan/context';
import { Expedite } from '@brupop/models/ledger';
import { Annotation } from '@brupop/models/names';

// There is no ledger until the controller has run once.

export function pauseOf(ledger: LedgerView | undefined): string | undefined {
  return ledger && pauseOfLedger(ledger);
}

export function expediteOf(ledger: LedgerView | undefined, now: number): Expedite | undefined {
  const expedite = parseJson(Expedite, ledger?.annotations[Annotation.expedite]);
  return expedite && Date.parse(expedite.expires) > now ? expedite : undefined;
}
