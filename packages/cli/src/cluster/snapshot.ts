import type { LedgerView } from '@brupop/controller/fleet/fleet';
import { ledgerView, type WireLedger } from '@brupop/controller/fleet/ledger-view';
import { isNotFound } from '@brupop/kube/errors';
import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import type { KubeObject } from '@brupop/kube/wire';
import { LEADER_LEASE, LEDGER_NAME, podOfHolder } from '@brupop/models/names';
import type { Policy } from '@brupop/models/policy';
import type { Shadow } from '@brupop/models/shadow';
import { CliError } from '../errors.ts';
import type { Connection } from './connect.ts';

/** What the controller has published. It costs no list of Nodes or pods. */
export interface Snapshot {
  shadows: readonly Shadow[];
  policies: readonly Policy[];
  /** Absent until the controller has run once. */
  ledger?: LedgerView;
  /** The leading controller's pod. */
  leader?: string;
  disconnected?: boolean;
}

export interface Lease extends KubeObject {
  spec?: { holderIdentity?: string; renewTime?: string; leaseDurationSeconds?: number };
}

/** The Lease's time is by another machine's clock. */
const CLOCK_TOLERANCE_MS = 30_000;

export function leaderOf(lease: Lease | undefined, now: number): string | undefined {
  const { holderIdentity, renewTime = '', leaseDurationSeconds = 0 } = lease?.spec ?? {};
  const expires = Date.parse(renewTime) + leaseDurationSeconds * 1000 + CLOCK_TOLERANCE_MS;
  return holderIdentity && now < expires ? podOfHolder(holderIdentity) : undefined;
}

export async function readLeader({ client, namespace }: Connection): Promise<string | undefined> {
  return leaderOf(await client.getOrUndefined(objectPath(Resources.leases, LEADER_LEASE, namespace)), Date.now());
}

export async function readLedger({ client, namespace }: Connection): Promise<LedgerView | undefined> {
  const stored = await client.getOrUndefined<WireLedger>(objectPath(Resources.configMaps, LEDGER_NAME, namespace));
  return stored && ledgerView(stored);
}

/** Undefined where there is no such CRD, as under upstream. */
export async function readPolicies({ client }: Connection): Promise<Policy[] | undefined> {
  try {
    return await client.list<Policy>(collectionPath(Resources.policies));
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

export function notInNamespace({ namespace, context }: Connection): CliError {
  return new CliError(`The operator has not run in the namespace ${namespace} of ${context}.`, {
    hint: 'If it is installed in another, name that with -n. Otherwise run `brupop doctor`.',
  });
}

/** A wrong namespace would otherwise look like a fleet with nothing to do. */
export function requireOperator(connection: Connection, { shadows, ledger }: Snapshot): void {
  if (shadows.length === 0 && !ledger) throw notInNamespace(connection);
}

export async function readSnapshot(connection: Connection): Promise<Snapshot> {
  const [shadows, policies = [], ledger, leader] = await Promise.all([
    connection.client.list<Shadow>(collectionPath(Resources.shadows, connection.namespace), { pageSize: 1000 }),
    readPolicies(connection),
    readLedger(connection),
    readLeader(connection),
  ]);
  const snapshot = { shadows, policies, ledger, leader };
  requireOperator(connection, snapshot);
  return snapshot;
}
