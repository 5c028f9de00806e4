import type { LedgerView } from '@brupop/controller/fleet/fleet';
import { collectionPath, objectPath, type Resource, Resources } from '@brupop/kube/paths';
import type { KubeObject } from '@brupop/kube/wire';
import { LEDGER_NAME, shadowName } from '@brupop/models/names';
import type { Connection } from '../cluster/connect.ts';
import { notInNamespace, readLeader, readLedger } from '../cluster/snapshot.ts';
import { CliError, ExitCode } from '../errors.ts';

// Every way to steer the operator is an annotation on one of its objects.

export interface Target {
  resource: Resource;
  name: string;
  namespace?: string;
}

export function ledgerTarget({ namespace }: Connection): Target {
  return { resource: Resources.configMaps, name: LEDGER_NAME, namespace };
}

export function policyTarget(name: string): Target {
  return { resource: Resources.policies, name };
}

export function shadowTarget({ namespace }: Connection, node: string): Target {
  return { resource: Resources.shadows, name: shadowName(node), namespace };
}

export async function requireLedger(connection: Connection): Promise<LedgerView> {
  const ledger = await readLedger(connection);
  if (!ledger) throw notInNamespace(connection);
  return ledger;
}

/** Null removes the annotation. */
export function annotate(
  { client }: Connection,
  target: Target,
  key: string,
  value: string | null,
): Promise<KubeObject> {
  const { resource, name, namespace } = target;
  return client.patch(objectPath(resource, name, namespace), { metadata: { annotations: { [key]: value } } });
}

const TAKE_SECONDS = 30;

/** Sets an annotation that the controller removes once it has acted, and waits for that. */
export async function request(connection: Connection, target: Target, key: string, value: string): Promise<void> {
  const leader = await readLeader(connection);
  const { metadata } = await annotate(connection, target, key, value);
  if (leader) {
    const events = connection.client.watch<KubeObject>(collectionPath(target.resource, target.namespace), {
      fieldSelector: `metadata.name=${target.name}`,
      resourceVersion: metadata.resourceVersion,
      timeoutSeconds: TAKE_SECONDS,
    });
    for await (const { type, object } of events) {
      if (type === 'DELETED') throw new CliError(`${target.name} was deleted before the controller took the request.`);
      if (type !== 'BOOKMARK' && object.metadata.annotations?.[key] === undefined) return;
    }
  }
  const why = leader ? `the controller has not taken it in ${TAKE_SECONDS}s` : 'no controller is leading';
  throw new CliError(`The request is recorded, but ${why}.`, {
    hint: 'It stays in place until one takes it. Run `brupop doctor`.',
    exitCode: ExitCode.timedOut,
  });
}
