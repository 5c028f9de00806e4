import { askGate } from '../gates/query.ts';
import { gateKey } from '../plan/gates.ts';
import type { Plan, Step } from '../plan/types.ts';
import { perform } from './actions.ts';
import type { Task } from './dispatcher.ts';
import { writeLedger } from './ledger-writes.ts';
import { createDefaultPolicy, writePolicyStatus } from './policy-writes.ts';
import type { Workbench } from './workbench.ts';

/** A policy's status is for people, and every write of it wakes whoever watches. */
const POLICY_STATUS_REST_MS = 250;

export function tasksOf(bench: Workbench, plan: Plan): Task[] {
  const tasks: Task[] = [];
  const control = (key: string, run: Task['run'], restMs?: number): void =>
    void tasks.push({ key, lane: 'control', run, restMs });
  const { ledger } = plan;
  if (ledger) control('ledger', () => writeLedger(bench, ledger));
  if (plan.createDefaultPolicy) control('default policy', () => createDefaultPolicy(bench));
  for (const policy of plan.policies) {
    if (policy.changed) control(`policy ${policy.name}`, () => writePolicyStatus(bench, policy), POLICY_STATUS_REST_MS);
  }
  for (const gate of plan.gates) {
    control(`gate ${gateKey(gate)}`, async () => {
      bench.watch.state.gates.set(gateKey(gate), await askGate(gate, Date.now, bench.term.signal));
    });
  }
  const age = ({ slotSince }: Step): number => slotSince ?? Number.MAX_SAFE_INTEGER;
  for (const step of plan.steps.toSorted((a, b) => age(a) - age(b))) {
    tasks.push({
      key: `node ${step.node}`,
      lane: step.urgent ? 'urgent' : 'routine',
      run: () => takeStep(bench, step),
    });
  }
  return tasks;
}

/** The status follows from the spec alone, so it is written beside whatever else comes after that. */
async function takeStep(bench: Workbench, { actions }: Step): Promise<void> {
  const status = actions.find(({ kind }) => kind === 'writeStatus');
  const rest = actions.filter((action) => action !== status);
  const decisive = rest.findLastIndex(({ kind }) => kind === 'writeSpec' || kind === 'permit') + 1;
  const inOrder = async (some: Step['actions']): Promise<void> => {
    for (const action of some) await perform(bench, action);
  };
  await inOrder(rest.slice(0, decisive));
  const results = await Promise.allSettled([inOrder(rest.slice(decisive)), inOrder(status ? [status] : [])]);
  for (const result of results) {
    if (result.status === 'rejected') throw result.reason;
  }
}
