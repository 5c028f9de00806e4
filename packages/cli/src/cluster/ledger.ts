import type { LedgerView } from '@brupop/controller/fleet/fleet';
import type { KubeObject } from '@brupop/kube/wire';
import { Expedite, Ledger, LEDGER_KEY } from '@brupop/models/ledger';
import { Annotation } from '@brupop/models/names';

export function ledgerViewOf(o: KubeObject & { data?: Record<string, string> }): LedgerView {
  return {
    resourceVersion: o.metadata.resourceVersion,
    annotations: o.metadata.annotations ?? {},
    data: Ledger.parse(JSON.parse(o.data?.[LEDGER_KEY] ?? '{"format":1}')),
  };
}
export function pauseOf(ledger: LedgerView | undefined): string | undefined {
  return ledger?.annotations[Annotation.paused];
}
export function expediteOf(ledger: LedgerView | undefined, now: number): Expedite | undefined {
  const e = Expedite.safeParse(JSON.parse(ledger?.annotations[Annotation.expedite] ?? 'null')).data;
  return e && Date.parse(e.expires) > now ? e : undefined;
}
