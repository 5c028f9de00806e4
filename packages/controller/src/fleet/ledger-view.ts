import type { Stored } from '@brupop/kube/wire';
import { Ledger, LEDGER_FORMAT, LEDGER_KEY } from '@brupop/models/ledger';
import { LEDGER_NAME } from '@brupop/models/names';
import type { V1ConfigMap } from '@kubernetes/client-node';
import type { LedgerView } from './fleet.ts';
import { parseJson } from './json.ts';

export type WireLedger = Stored<V1ConfigMap>;

export const EMPTY_LEDGER: LedgerView = {
  resourceVersion: '',
  annotations: {},
  data: Ledger.parse({ format: LEDGER_FORMAT }),
};

/** Throws rather than take an unreadable ledger for an empty one, which would forget every halt. */
export function ledgerView({ metadata, data }: WireLedger): LedgerView {
  const text = data?.[LEDGER_KEY];
  const ledger = text === undefined ? EMPTY_LEDGER.data : parseJson(Ledger, text);
  if (!ledger) {
    throw new Error(
      `${LEDGER_KEY} in ConfigMap ${LEDGER_NAME} is damaged, or from a newer brupop. Nothing is updated until it is ` +
        'repaired or deleted; deleting it forgets all halts.',
    );
  }
  return { resourceVersion: metadata.resourceVersion, annotations: metadata.annotations ?? {}, data: ledger };
}
