import type { LedgerView } from '@brupop/controller/fleet/fleet';
import { Ledger, LEDGER_FORMAT, type Slot } from '@brupop/models/ledger';
import { shadowName } from '@brupop/models/names';
import type { Policy } from '@brupop/models/policy';
import { timestamp } from '@brupop/models/primitives';
import type { Reason } from '@brupop/models/reasons';
import type { Shadow } from '@brupop/models/shadow';
import type { Snapshot } from '../cluster/snapshot.ts';
import { type Line, render } from '../terminal/line.ts';

// For the tests of views: a fleet on its way from 1.20.0 to 1.21.0.

export const NOW = Date.UTC(2027, 0, 2, 12);
export const HALT = { since: timestamp(NOW - 60_000), cause: 'WrongVersion', message: 'node-1 came back on 1.20.0.' };

export function textOfView(lines: readonly Line[]): string {
  return lines.map((line) => render(line, false)).join('\n');
}

export function shadowOf(node: string, version: string, reason: Reason, message = '', policy = 'default'): Shadow {
  return {
    metadata: { name: shadowName(node), uid: node, resourceVersion: '1' },
    spec: { state: 'Idle' },
    status: { current_version: version, reason, message, policy },
  };
}

export function policyOf(
  name: string,
  rest: Omit<Policy, 'metadata'> = {},
  annotations: Record<string, string> = {},
): Policy {
  return { metadata: { name, uid: name, resourceVersion: '1', annotations }, ...rest };
}

export function slotsOf(...nodes: string[]): Record<string, Slot> {
  const slot = { attempt: 'a', boot_id: 'b', version: '1.21.0', from_version: '1.20.0', kind: 'k', policy: 'default' };
  return Object.fromEntries(
    nodes.map((node) => [node, { ...slot, node, purpose: 'Update', since: timestamp(NOW - 42_000) }]),
  );
}

export function ledgerOf(data: Partial<Ledger> = {}, annotations: Record<string, string> = {}): LedgerView {
  return { resourceVersion: '1', annotations, data: Ledger.parse({ format: LEDGER_FORMAT, ...data }) };
}

export function snapshotOf(shadows: Shadow[], rest: Partial<Snapshot> = {}): Snapshot {
  const status = { version: '1.21.0', estimatedFinish: timestamp(NOW + 600_000) };
  return { shadows, policies: [policyOf('default', { status })], ledger: ledgerOf(), leader: 'controller-1', ...rest };
}
