// A preview is the controller's own planner, run on changed input. These make the changes.

import type { Fleet, GateAnswer } from '@brupop/controller/fleet/fleet';
import { gateKey } from '@brupop/controller/plan/gates';
import type { Plan } from '@brupop/controller/plan/types';
import type { PolicySource } from '@brupop/controller/policy/parse';
import { resolvePolicies } from '@brupop/controller/policy/resolve';
import type { StoredHostFacts } from '@brupop/models/host';
import type { Policy } from '@brupop/models/policy';
import { AGENT_PROTOCOL } from '@brupop/models/protocol';
import type { Shadow } from '@brupop/models/shadow';

export function withLedgerAnnotation(fleet: Fleet, key: string, value: string): Fleet {
  return { ...fleet, ledger: { ...fleet.ledger, annotations: { ...fleet.ledger.annotations, [key]: value } } };
}

/** As after `kubectl apply`, which keeps the annotations that the file does not name, such as a pause. */
export function withPolicies(stored: readonly Policy[], applied: readonly PolicySource[]): Policy[] {
  const byName = new Map(stored.map((policy) => [policy.metadata.name, policy]));
  for (const { metadata, spec } of applied) {
    const before = byName.get(metadata.name)?.metadata;
    const annotations = { ...before?.annotations, ...metadata.annotations };
    byName.set(metadata.name, {
      metadata: { uid: '', resourceVersion: '', ...before, ...metadata, annotations },
      spec,
    });
  }
  return [...byName.values()];
}

/** A change of policy or version first cancels the attempts under way. What matters to the user is what follows. */
export function withAttemptsEnded(fleet: Fleet, { steps }: Plan): Fleet {
  const ended = steps.flatMap(({ node, actions }) =>
    actions.flatMap((action): [string, Shadow][] =>
      action.kind === 'writeSpec' && action.spec.attempt?.outcome === 'Cancelled'
        ? [[node, { ...action.shadow, spec: action.spec }]]
        : [],
    ),
  );
  return ended.length === 0 ? fleet : { ...fleet, shadows: new Map([...fleet.shadows, ...ended]) };
}

/** Only the controller can reach Prometheus. */
export function withOpenGates(fleet: Fleet, policies: readonly Policy[], now: number): Fleet {
  const open: GateAnswer = { askedAt: now, state: 'open', detail: '' };
  const gates = resolvePolicies(policies, fleet.defaults).flatMap((rules) => rules.health.prometheus);
  return { ...fleet, gates: new Map(gates.map((gate) => [gateKey(gate), open])) };
}

/** What our agents would report where upstream's still run. Those tell only the version that the host would choose. */
export function withOurAgents(fleet: Fleet): Fleet {
  const shadows = new Map<string, Shadow>();
  const offers = new Map<string, string[]>();
  for (const [name, shadow] of fleet.shadows) {
    const node = fleet.nodes.get(name);
    const { current_version: current, target_version: target = current, host: reported } = shadow.status ?? {};
    if (!node || reported || !current || !target) {
      shadows.set(name, shadow);
      continue;
    }
    // The planner works once for each distinct array.
    const offered = offers.get(`${target} ${current}`) ?? [...new Set([target, current])];
    offers.set(`${target} ${current}`, offered);
    const [variant = '', arch = ''] = node.kind.split('/');
    const host: StoredHostFacts = {
      protocol: AGENT_PROTOCOL,
      boot_id: node.bootId,
      variant,
      arch,
      offered,
      settings: { version_lock: 'latest', ignore_waves: false },
      sequence: 0,
    };
    shadows.set(name, { ...shadow, status: { ...shadow.status, host } });
  }
  return { ...fleet, shadows };
}
