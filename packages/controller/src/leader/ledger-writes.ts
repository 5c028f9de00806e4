import { hasCode } from '@brupop/kube/errors';
import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import { type ControllerDefaults, LEDGER_KEY } from '@brupop/models/ledger';
import { Annotation, LEDGER_NAME } from '@brupop/models/names';
import pLimit from 'p-limit';
import { EMPTY_LEDGER, type WireLedger } from '../fleet/ledger-view.ts';
import { nodeView } from '../fleet/node-view.ts';
import { mayFreeSlot } from '../plan/ledger/slots.ts';
import type { LedgerWrite } from '../plan/types.ts';
import { droppedSettings } from '../upstream/dropped-settings.ts';
import { record } from './actions.ts';
import { confirmShadow, rereadLedger, rereadNode } from './reads.ts';
import { asLeader, StaleError, type Workbench } from './workbench.ts';

const READS_AT_ONCE = 32;

async function send(bench: Workbench, request: () => Promise<WireLedger>): Promise<WireLedger> {
  try {
    const after = await request();
    bench.watch.ledger.observe(after);
    return after;
  } catch (error) {
    if (!hasCode(error, 404, 409)) throw error;
    await rereadLedger(bench);
    throw new StaleError('the ledger has changed');
  }
}

/** The pause is part of the same write, so there is no moment in which a switch has lost a setting and is not paused. */
export async function createLedger(bench: Workbench, defaults: ControllerDefaults): Promise<void> {
  const { client, namespace, log } = bench;
  const paused = await droppedSettings(client, namespace, defaults);
  const ledger = {
    metadata: { name: LEDGER_NAME, annotations: paused ? { [Annotation.paused]: paused } : undefined },
    data: { [LEDGER_KEY]: JSON.stringify({ ...EMPTY_LEDGER.data, defaults }) },
  };
  await send(bench, () => client.create(collectionPath(Resources.configMaps, namespace), ledger, asLeader(bench)));
  if (paused) log.warn({ reason: paused }, 'starting paused');
}

export interface LedgerPatch {
  metadata: { resourceVersion?: string; annotations: Record<string, null> };
  data: Record<string, string>;
}

export function ledgerPatch({ before, data, consumed }: LedgerWrite): LedgerPatch {
  const annotations = Object.fromEntries(consumed.map((key) => [key, null]));
  return {
    metadata: { resourceVersion: before.resourceVersion, annotations },
    data: { [LEDGER_KEY]: JSON.stringify(data) },
  };
}

export async function writeLedger(bench: Workbench, write: LedgerWrite): Promise<void> {
  const { before, data, freed, adopted, records } = write;
  await pLimit(READS_AT_ONCE).map(freed, async (expected) => {
    const node = await rereadNode(bench, expected);
    const same = node?.metadata.uid === expected.uid;
    const confirmed = expected.vanished ? !same : same && mayFreeSlot(nodeView(node));
    if (!confirmed) throw new StaleError(`the slot of ${expected.name} cannot be freed yet`);
  });
  await pLimit(READS_AT_ONCE).map(adopted, (shadow) => confirmShadow(bench, shadow));
  await Promise.all(records.map((attempt) => record(bench, attempt)));

  const patch = ledgerPatch(write);
  const path = objectPath(Resources.configMaps, LEDGER_NAME, bench.namespace);
  const after = await send(bench, () => bench.client.patch(path, patch, asLeader(bench)));
  if (after.metadata.resourceVersion === before.resourceVersion) throw new Error('a write to the ledger had no effect');
  bench.announcer.ledgerChanged(before, { ...before, data, resourceVersion: after.metadata.resourceVersion });
}
