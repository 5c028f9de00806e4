import { isDeepStrictEqual } from 'node:util';
import { Annotation, Label } from '@brupop/models/names';
import { isReason } from '@brupop/models/reasons';
import { FOREIGN_ANNOTATIONS, FOREIGN_LABELS, type Machine } from './machine.ts';
import { FIXED, NEW } from './scenario.ts';
import type { World } from './world.ts';

/**
 * What the people around a cluster would do in the end: publish a good release, replace the nodes that a bad one has
 * killed, and take out of the policies whatever holds nodes back for good. Returns the version that all should reach.
 */
export function mend(world: World): string {
  const { stage, scenario, referee } = world;
  const { repository, cluster } = stage;
  const audience = { variant: '', arch: '', seed: 0, ignoreWaves: true };
  const newest = repository.offeredTo(audience)[0]!.version;
  const outrun = world.living.some(({ host }) =>
    [host.version, host.disk.other?.version ?? ''].some((version) => version > newest),
  );
  const version = outrun || (newest === NEW && scenario.releaseFault) ? FIXED : newest;
  repository.publish(version);
  for (const { name, host } of world.living) {
    const forgotten = referee.excuses.rebootedWhilePinned.has(name) && referee.excuses.lostWhilePinned.has(name);
    if (forgotten) host.settings.set({ 'version-lock': 'latest', 'ignore-waves': false });
  }

  for (const [name, { spec = {} }] of [...cluster.tables.policy]) {
    const { paused, windows, version: rules = {}, ...rest } = spec;
    const { target, deny, after, ...kept } = rules;
    if (!(paused ?? windows ?? target ?? deny ?? after)) continue;
    referee.excuses.policiesChanged = true;
    world.setPolicy(name, { ...rest, version: kept });
  }
  return version;
}

function needsRetry({ shadow }: Machine): boolean {
  const { attempt } = shadow?.spec ?? {};
  // A reboot that the host refused cannot be asked for again once its claim has gone with the shadow.
  const lostReboot = attempt?.cause === 'RebootOverdue' && attempt.hold === 'Reboot' && attempt.inherited !== undefined;
  return lostReboot || ['HookFailed', 'Quarantined'].includes(shadow?.status?.reason ?? '');
}

/** What only a person may decide, and `brupop why` asks for. It is done whenever the rollout has come to rest. */
export function answerAdvice(world: World): void {
  const { stage } = world;
  const halted = Object.keys(stage.cluster.ledger.data.halts).filter(
    (version) => version !== NEW || !world.scenario.releaseFault,
  );
  if (halted.length > 0) world.annotateLedger(Annotation.resume, halted.join());
  for (const machine of world.living) {
    const { host, shadow } = machine;
    const attempt = shadow?.spec.attempt;
    if (host.releaseFault && (!attempt || attempt.phase === 'Ended')) machine.remove();
    else if (needsRetry(machine)) world.retry(machine);
  }
}

function isUndrainable(world: World, { name }: Machine): boolean {
  return world.stage.cluster.pods(({ node }) => node === name).some((pod) => world.workloadOf(pod)?.immovable);
}

/** Why the node is not yet where it should end up. */
function unfinished(world: World, machine: Machine, version: string): string | undefined {
  const { host, shadow, node, plan } = machine;
  const { reason, message = '' } = shadow?.status ?? {};
  if (!isReason(reason)) return 'promise 7: it gives no reason';
  if (host.version !== version) {
    const explained = reason === 'DrainBlocked' && isUndrainable(world, machine);
    if (!explained) return `promise 5: it runs ${host.version}: ${reason}: ${message}`;
  } else if (reason !== 'UpToDate') return `promise 7: it is up to date, but says ${reason}: ${message}`;

  const label = node!.labels[Label.excludeFromLoadBalancers];
  const clean =
    !node!.unschedulable &&
    node!.taints.length === 0 &&
    label === (plan.foreignMarks && FOREIGN_LABELS[Label.excludeFromLoadBalancers]) &&
    isDeepStrictEqual(node!.annotations, plan.foreignMarks ? FOREIGN_ANNOTATIONS : {});
  if (!clean) return `promise 4: marks are left on it: ${JSON.stringify([node!.annotations, node!.taints, label])}`;
  return machine.pinned ? 'its settings were not put back' : undefined;
}

/** What is still amiss, if anything. */
export function leftOver(world: World, version: string): string | undefined {
  for (const machine of world.living) {
    const complaint = unfinished(world, machine, version);
    if (complaint) return `${machine.name} never settled: ${complaint}`;
  }
  const [slot] = Object.values(world.stage.cluster.ledger.data.slots);
  return slot && `the slot of ${slot.node} was never freed`;
}
