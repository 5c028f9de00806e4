import { Annotation } from '@brupop/models/names';
import { type HostFault, RARE_HOST_FAULTS } from '@brupop/sandbox/host/faults';
import type { Kind } from './cluster.ts';
import type { Machine } from './machine.ts';
import { type EventKind, type EventPlan, MINUTE, NEW, NEWER, POLICY_NAMES } from './scenario.ts';
import { EARLY_WAVE, type World } from './world.ts';

/** Makes the event happen. What it returns undoes it, after the event's `ms`. */
type Strike = (world: World, machine: Machine, event: EventPlan) => (() => void) | undefined;

const WATCHES: Kind[] = ['shadow', 'node', 'ledger', 'pod', 'shadow', 'node', 'policy', 'budget'];
const HARMLESS_FAULTS: HostFault[] = ['lock-held', 'repo-unreachable', 'prepare-fails', ...RARE_HOST_FAULTS];
const BOOT_FAULTS: HostFault[] = ['boot-fails', 'never-returns'];
const SPOT_NOTICE_MS = 2 * MINUTE;
/** The promises hold for an agent that is frozen for less than the time that a reboot is given to land. */
const LONGEST_AGENT_FREEZE_MS = 5 * MINUTE;

function variantOf<T>(choices: readonly T[], { variant }: EventPlan): T {
  return choices[variant % choices.length]!;
}

function setCordon({ stage }: World, { name }: Machine, cordoned: boolean): undefined {
  stage.cluster.update('node', name, { unschedulable: cordoned, cordonedByOther: cordoned }, 'admin');
}

function cordonForAWhile(world: World, machine: Machine) {
  setCordon(world, machine, true);
  return () => {
    if (machine.node?.cordonedByOther) setCordon(world, machine, false);
  };
}

function includes({ scenario }: World, kind: EventKind): boolean {
  return scenario.events.some((event) => event.kind === kind);
}

/** A long silence after a reboot is what a bad release looks like. After an outage, a shorter one is enough. */
function silence(world: World, { ms }: EventPlan): void {
  if (ms > (includes(world, 'apiserver-down') ? 1 : 5) * MINUTE) world.referee.excuses.halt = true;
}

export const STRIKES: Record<EventKind, Strike> = {
  'agent-mishap'(world, machine, event) {
    const ms = Math.min(event.ms, LONGEST_AGENT_FREEZE_MS);
    machine.mishap = { kind: event.mishap, ms, skip: event.variant % 6 };
    if (event.mishap.startsWith('freeze')) silence(world, { ...event, ms });
  },
  'agent-restart'(_, machine) {
    machine.terminateAgent();
  },
  'agent-stream-lags'(world, machine, event) {
    machine.streamLagsUntil = world.stage.timeline.now() + event.ms;
    silence(world, event);
  },
  'controller-mishap'({ controller }, _, { mishap, ms, variant }) {
    controller.mishap = { kind: mishap, ms, skip: variant % 4 };
  },
  'controller-view-lags'(world, _, event) {
    world.controller.view.lag(variantOf(WATCHES, event), event.ms);
    silence(world, event);
  },
  'apiserver-down'(world) {
    world.setApiserverUp(false);
    return () => world.setApiserverUp(true);
  },
  'shadow-deleted'({ stage, referee }, { name, pinned }) {
    if (pinned) referee.excuses.lostWhilePinned.add(name);
    stage.cluster.delete('shadow', name, 'admin');
  },
  'label-removed'({ referee, scenario }, machine) {
    // With no agent expected, a release that kills agents does no harm that could be seen.
    if (scenario.releaseFault === 'agent-dead') referee.excuses.spread = true;
    machine.setLabelled(false);
    return () => machine.setLabelled(true);
  },
  'node-deleted'({ referee }, machine) {
    referee.excuses.halt = referee.excuses.spread = true;
    machine.remove();
  },
  'node-joins'(world, { plan }) {
    world.addMachine(plan);
  },
  'spot-interruption'({ stage, referee }, machine) {
    const taints = [...machine.node!.taints, { key: 'aws-node-termination-handler/spot-itn', effect: 'NoSchedule' }];
    stage.cluster.update('node', machine.name, { taints }, 'admin');
    referee.excuses.spread = true;
    stage.timeline.after(SPOT_NOTICE_MS, () => machine.remove());
  },
  'unplanned-reboot'(world, { name, host, pinned }) {
    const { referee } = world;
    // With the shadow gone, nobody can tell it from our own reboot falling back.
    if (includes(world, 'shadow-deleted')) referee.excuses.halt = true;
    if (pinned) referee.excuses.rebootedWhilePinned.add(name);
    host.powerCycle();
  },
  'kubelet-stalls'(world, machine, event) {
    silence(world, event);
    machine.setKubeletStalled(true);
    return () => machine.setKubeletStalled(false);
  },
  'host-fault'({ referee }, { host }, event) {
    const fault = variantOf([...HARMLESS_FAULTS, ...BOOT_FAULTS], event);
    if (BOOT_FAULTS.includes(fault)) referee.excuses.halt = true;
    host.fault(fault);
    return () => host.clearFault(fault);
  },
  // On a node that is cordoned already, kubectl does nothing.
  'admin-cordons': (world, machine) => (machine.node!.unschedulable ? undefined : cordonForAWhile(world, machine)),
  'admin-uncordons'(world, machine) {
    if (!machine.node!.unschedulable) return;
    world.referee.excuses.overruled.add(machine.name);
    setCordon(world, machine, false);
  },
  'admin-takes-cordon'(world, machine) {
    world.referee.excuses.overruled.add(machine.name);
    return cordonForAWhile(world, machine);
  },
  'budget-blocks'({ workloads }, _, event) {
    if (workloads.length === 0) return undefined;
    const workload = variantOf(workloads, event);
    workload.setBudget(0);
    return () => workload.setBudget(workload.plan.maxUnavailable);
  },
  pause(world) {
    world.annotateLedger(Annotation.paused, 'for a while');
    return () => world.annotateLedger(Annotation.paused, null);
  },
  retry(world, machine) {
    world.referee.excuses.spread = true;
    world.retry(machine);
  },
  'policy-set'(world, _, event) {
    world.referee.excuses.policiesChanged = true;
    world.setPolicy(variantOf(POLICY_NAMES, event), world.scenario.laterPolicy);
  },
  'policy-deleted'({ stage, referee }, _, event) {
    const names = [...stage.cluster.tables.policy.keys()];
    if (names.length === 0) return;
    referee.excuses.policiesChanged = true;
    stage.cluster.delete('policy', variantOf(names, event), 'admin');
  },
  'newer-release'({ stage }, _, event) {
    stage.repository.publish(NEWER, { wave: variantOf([undefined, EARLY_WAVE], event) });
  },
  'release-withdrawn'({ stage }) {
    stage.repository.withdraw(NEW);
  },
  'gate-fires'(world, _, event) {
    silence(world, event);
    world.stage.gateFiring = true;
    return () => (world.stage.gateFiring = false);
  },
  'hooks-fail'({ stage }) {
    stage.hooksFail = true;
    return () => (stage.hooksFail = false);
  },
};
