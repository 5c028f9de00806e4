import type { LedgerView } from '@brupop/controller/fleet/fleet';
import { parseJson } from '@brupop/controller/fleet/json';
import { Expedite } from '@brupop/models/ledger';
import { Annotation } from '@brupop/models/names';

export function expediteOf(ledger: LedgerView | undefined, now: number): Expedite | undefined {
  const expedite = parseJson(Expedite, ledger?.annotations[Annotation.expedite]);
  return expedite && Date.parse(expedite.expires) > now ? expedite : undefined;
}
