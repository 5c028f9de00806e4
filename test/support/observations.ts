import type { NodeView } from '@brupop/controller/fleet/fleet';
import { ControllerMetrics } from '@brupop/controller/metrics/metrics';
import type { Verdict } from '@brupop/controller/plan/types';
import { Ledger, type Slot } from '@brupop/models/ledger';
import { timestamp } from '@brupop/models/primitives';
import type { Reason } from '@brupop/models/reasons';
import type { AttemptRecord } from '@brupop/models/record';
import type { Shadow, State } from '@brupop/models/shadow';

export const NOW = Date.parse('2027-01-01T12:00:00Z');

export interface ObservedNode {
  state?: State;
  reason?: Reason;
  /** As the kubelet reports it. */
  version?: string;
  /** As the agent reports it. */
  reported?: string;
  target?: string;
  slotSince?: number;
  outdatedSince?: number;
  checkError?: string;
}

/** The metrics of a leader that, at NOW, sees these nodes and these halted versions. */
export function observed(nodes: ObservedNode[], halted: string[] = []): ControllerMetrics {
  const data = Ledger.parse({ format: 1 });
  for (const version of halted) data.halts[version] = { since: timestamp(NOW), cause: 'Unhealthy', message: '' };
  const verdicts = new Map<string, Verdict>();
  const shadows = new Map<string, Shadow>();
  nodes.forEach(({ state = 'Idle', reason = 'UpToDate', version = '1.20.0', reported, checkError, ...rest }, index) => {
    const name = `node-${index + 1}`;
    const node = { name, version } as NodeView;
    const current = reported ?? version;
    verdicts.set(name, { node, policy: 'default', state, current, reasons: [{ reason, message: '' }], ...rest });
    shadows.set(name, { status: { host: { check_error: checkError } } } as Shadow);
    if (rest.slotSince) data.slots[name] = { since: timestamp(rest.slotSince) } as Slot;
  });
  const metrics = new ControllerMetrics(() => NOW);
  metrics.setLeader(true);
  metrics.setPlan({ verdicts, policies: [] }, { shadows, ledger: { resourceVersion: '1', annotations: {}, data } });
  return metrics;
}

/** An attempt that succeeded within the minute after `at`. */
export function attemptRecord(fields: Partial<AttemptRecord> = {}, at = NOW): AttemptRecord {
  const marks = ['staged', 'slot', 'cordoned', 'drained', 'permitted', 'returned', 'healthy', 'ended'];
  return {
    format: 1,
    id: '3f0c2a4e-7d1b-4c55-9a06-52e1d7b8c9f0-1',
    node: 'ip-10-100-128-200.eu-central-1.compute.internal',
    provider_id: 'aws:///eu-central-1a/i-0123456789abcdef0',
    from_version: '1.20.0',
    to_version: '1.21.0',
    policy: 'default',
    purpose: 'Update',
    outcome: 'Succeeded',
    times: {
      started: timestamp(at),
      ...Object.fromEntries(marks.map((mark, index) => [mark, timestamp(at + (index + 1) * 5000)])),
    },
    ...fields,
  };
}
