import type { NodeView } from '@brupop/controller/fleet/fleet';
import { parseDuration } from '@brupop/models/duration';
import type { Ledger } from '@brupop/models/ledger';
import { Annotation, Label } from '@brupop/models/names';
import type { PolicySpec } from '@brupop/models/policy';
import type { Shadow } from '@brupop/models/shadow';
import type { HostRecord } from '@brupop/sandbox/host/host';
import type { Change } from './cluster.ts';
import { FOREIGN_ANNOTATIONS, FOREIGN_LABELS, type Machine } from './machine.ts';
import { isWorkload } from './objects.ts';
import { NEW, POLICY_NAMES, type Scenario, ZONE_LABEL } from './scenario.ts';
import type { Stage } from './stage.ts';
import { EPOCH } from './timeline.ts';

export class BrokenPromise extends Error {
  override name = 'BrokenPromise';
}

export function insist(condition: unknown, complaint: () => string): asserts condition {
  if (!condition) throw new BrokenPromise(complaint());
}

/** What has been done to the fleet, where that puts a promise out of the operator's reach. */
export interface Excuses {
  /** A policy was stored or deleted midway, so a stale view of it is as good as the new one. */
  policiesChanged: boolean;
  /** Something looked like the release's fault. */
  halt: boolean;
  /** Evidence against a release was destroyed, or somebody overruled it. */
  spread: boolean;
  /** Nodes whose cordon, or slot, somebody lifted by hand. */
  overruled: Set<string>;
  /** A node in both has lost both records of its host's own settings. */
  lostWhilePinned: Set<string>;
  rebootedWhilePinned: Set<string>;
}

/** What the referee has seen of one boot of one node. */
interface BootRecord {
  permit?: { attempt: string; version: string };
  claimed: Set<string>;
  /** The attempt under which the host took a reboot request. */
  rebootedFor?: string;
}

/** Judges every write and host action from the truth, with none of the planner's code. */
export class Referee {
  readonly excuses: Excuses = {
    policiesChanged: false,
    halt: false,
    spread: false,
    overruled: new Set(),
    lostWhilePinned: new Set(),
    rebootedWhilePinned: new Set(),
  };
  /** By version: the nodes that were rebooted into it. */
  readonly reached = new Map<string, Set<string>>();
  readonly #stage: Stage;
  readonly #scenario: Scenario;
  readonly #machines: ReadonlyMap<string, Machine>;
  readonly #boots = new Map<string, BootRecord>();
  /** The boots that we ended, by node. */
  readonly #takenDown = new Map<string, string>();
  /** By version: the attempts that were permitted, or may have been for all that the controller can know. */
  readonly #permits = new Map<string, Set<string>>();
  readonly #booted = new Set<string>();
  /** By policy: every budget of its own that it has had. */
  readonly #ownBudgets = new Map<string, (string | number)[]>();

  constructor(stage: Stage, scenario: Scenario, machines: ReadonlyMap<string, Machine>) {
    this.#stage = stage;
    this.#scenario = scenario;
    this.#machines = machines;
    stage.cluster.watchers.add((change) => this.#judge(change));
  }

  follow(machine: Machine): void {
    machine.host.on('record', (record) => this.#judgeHost(machine, record));
  }

  #boot(id: string): BootRecord {
    const record = this.#boots.get(id) ?? { claimed: new Set() };
    this.#boots.set(id, record);
    return record;
  }

  #judge(change: Change): void {
    if (change.kind === 'policy' && change.by === 'admin' && change.after)
      this.#noteBudget(change.key, change.after.spec);
    if (change.kind === 'ledger' && change.by === 'controller')
      this.#judgeLedger(change.before!.data, change.after!.data);
    const machine = this.#machines.get(change.key);
    if (!machine) return;
    if (change.kind === 'shadow' && change.after) this.#judgeShadow(machine, change.before, change.after);
    if (change.kind === 'node' && change.by === 'controller') this.#judgeNode(machine, change.before!, change.after!);
  }

  #judgeShadow(machine: Machine, before: Shadow | undefined, { spec, status }: Shadow): void {
    const { attempt, permit } = spec;
    if (permit && attempt && permit !== before?.spec.permit) {
      this.#boot(permit.boot_id).permit = { attempt: permit.attempt, version: attempt.version };
      if (machine.node?.bootId === permit.boot_id) this.#insistOutOfService(machine, 'was given a permit');
    }
    if (attempt && (permit ?? attempt.inherited)) {
      this.#permits.set(attempt.version, (this.#permits.get(attempt.version) ?? new Set<string>()).add(attempt.id));
    }
    if (status?.claim) this.#boot(status.claim.boot_id).claimed.add(status.claim.stage);
    if (attempt?.outcome === 'Succeeded' && before?.spec.attempt?.outcome !== 'Succeeded') {
      const arrived = this.#booted.has(`${machine.name} ${attempt.version}`) && machine.host.bootId !== attempt.boot_id;
      insist(arrived, () => `promise 3: ${machine.name} counts as a success, but has not booted ${attempt.version}`);
    }
  }

  #insistOutOfService({ name, node }: Machine, what: string): void {
    if (!node || this.excuses.overruled.has(name)) return;
    insist(node.unschedulable, () => `promise 1: ${name} ${what} while not cordoned`);
    const [pod] = this.#stage.cluster.pods((candidate) => candidate.node === name && isWorkload(candidate));
    insist(!pod, () => `promise 1: ${name} ${what} while it ran ${pod!.name}`);
  }

  #judgeHost(machine: Machine, { event, bootId, version, into, refused }: HostRecord): void {
    const { name } = machine;
    if (event === 'boot') this.#booted.add(`${name} ${version}`);
    if (event !== 'activate' && event !== 'deactivate' && event !== 'reboot') return;
    const boot = this.#boot(bootId);
    if (event === 'deactivate') {
      insist(!machine.host.isStopping, () => `promise 3: ${name} was deactivated with its reboot on the way`);
      return;
    }
    const { permit, claimed } = boot;
    insist(permit, () => `promise 1: ${name} was told to ${event} without a permit`);
    const needed = event === 'activate' ? 'Claimed' : 'RebootRequested';
    insist(claimed.has(needed), () => `promise 1: ${name} was told to ${event} without the claim ${needed}`);
    if (event === 'activate' || refused) return;

    this.#insistOutOfService(machine, 'was rebooted');
    insist(boot.rebootedFor !== permit.attempt, () => `promise 3: ${name} was rebooted twice for ${permit.attempt}`);
    insist(
      into === permit.version,
      () => `promise 3: ${name} was rebooted into ${String(into)}, not ${permit.version}`,
    );
    boot.rebootedFor = permit.attempt;
    this.#takenDown.set(name, bootId);
    this.#insistWithinBudget(machine);
    this.#judgeSpread(machine, permit.version);
    const denied = this.#steadyPolicy(machine)?.version?.deny?.includes(permit.version);
    insist(!denied, () => `policy: ${name} was rebooted into the denied ${permit.version}`);
  }

  #judgeSpread({ name }: Machine, version: string): void {
    const nodes = (this.reached.get(version) ?? new Set<string>()).add(name);
    this.reached.set(version, nodes);
    const { releaseFault, daemonSet, maxConcurrent } = this.#scenario;
    if (version !== NEW || !releaseFault || this.excuses.spread) return;
    // Crashes show only where pods run, and the limit for them is stated for the default budget.
    const visible = daemonSet && maxConcurrent === 1 && this.#ownBudgets.size === 0;
    const limit = releaseFault !== 'pods-crash' ? 1 : visible ? 2 : Infinity;
    insist(nodes.size <= limit, () => `promise 6: the ${releaseFault} release reached ${[...nodes].join(', ')}`);
  }

  #judgeNode(machine: Machine, before: NodeView, after: NodeView): void {
    const { name, host, plan } = machine;
    if (before.unschedulable && !after.unschedulable) {
      insist(!before.cordonedByOther, () => `promise 4: an administrator's cordon was lifted from ${name}`);
      const rebooting = this.#takenDown.get(name) === host.bootId && host.isStopping;
      insist(
        !rebooting || this.excuses.overruled.has(name),
        () => `promise 1: ${name} was uncordoned before its reboot landed`,
      );
    }
    if (plan.foreignMarks) {
      const [label, shield] = [Label.excludeFromLoadBalancers, Annotation.karpenterDoNotDisrupt];
      const kept =
        after.labels[label] === FOREIGN_LABELS[label] && after.annotations[shield] === FOREIGN_ANNOTATIONS[shield];
      insist(kept, () => `promise 4: somebody else's mark was taken from ${name}`);
    }
    if (this.#isMarked(machine, after) && !this.#isMarked(machine, before)) this.#insistWithinBudget(machine);
  }

  #isMarked({ plan }: Machine, node: NodeView): boolean {
    const excluded = !plan.foreignMarks && Label.excludeFromLoadBalancers in node.labels;
    return excluded || (node.unschedulable && !node.cordonedByOther);
  }

  #isDisrupted(machine: Machine): boolean {
    const { node, name, host } = machine;
    if (!node || this.excuses.overruled.has(name)) return false;
    return (
      this.#isMarked(machine, node) || (this.#takenDown.get(name) === host.bootId && (host.isStopping || !host.isUp))
    );
  }

  #noteBudget(policy: string, spec: PolicySpec | undefined): void {
    const budget = spec?.budget?.maxUnavailable;
    if (budget !== undefined) this.#ownBudgets.set(policy, [...(this.#ownBudgets.get(policy) ?? []), budget]);
  }

  #limitOf(policy: string): number {
    const nodes = [...this.#machines.values()].filter(({ plan }) => policy === 'default' || plan.pool === policy);
    const half = Math.max(1, Math.floor(nodes.length / 2));
    return Math.max(
      0,
      ...(this.#ownBudgets.get(policy) ?? []).map((budget) => (budget === '50%' ? half : Number(budget))),
    );
  }

  #policyOf({ plan }: Machine): string {
    return this.#stage.cluster.tables.policy.has(plan.pool) ? plan.pool : 'default';
  }

  #steadyPolicy(machine: Machine): PolicySpec | undefined {
    return this.excuses.policiesChanged
      ? undefined
      : this.#stage.cluster.tables.policy.get(this.#policyOf(machine))?.spec;
  }

  #insistWithinBudget(machine: Machine): void {
    const { maxConcurrent } = this.#scenario;
    const disrupted = [...this.#machines.values()].filter((other) => this.#isDisrupted(other));
    const poolOf = (other: Machine) =>
      this.#ownBudgets.has(this.#policyOf(other)) ? this.#policyOf(other) : undefined;
    const pool = poolOf(machine);
    const everyBudget = POLICY_NAMES.reduce<number>((sum, policy) => sum + this.#limitOf(policy), maxConcurrent);
    const [counted, limit] = this.excuses.policiesChanged
      ? [disrupted, everyBudget]
      : [disrupted.filter((other) => poolOf(other) === pool), pool ? this.#limitOf(pool) : maxConcurrent];
    const names = () => counted.map(({ name }) => name).join(', ');
    insist(counted.length <= limit, () => `promise 2: ${names()} are disrupted under a budget of ${limit}`);

    if (this.#steadyPolicy(machine)?.budget?.topologyKey !== ZONE_LABEL) return;
    const peers = disrupted.filter((other) => this.#policyOf(other) === this.#policyOf(machine));
    insist(
      new Set(peers.map(({ plan }) => plan.zone)).size <= 1,
      () => `policy: ${names()} are disrupted in two zones`,
    );
  }

  #judgeLedger(before: Ledger, after: Ledger): void {
    for (const [version, { message }] of Object.entries(after.halts)) {
      const deserved = this.excuses.halt || (version === NEW && this.#scenario.releaseFault !== undefined);
      insist(deserved || version in before.halts, () => `the good release ${version} was halted: ${message}`);
    }
    for (const [version, { recent }] of Object.entries(after.releases)) {
      const counted = recent.length <= (this.#permits.get(version)?.size ?? 0);
      insist(counted, () => `${version} has more outcomes on record than it had permits: ${recent}`);
    }
    for (const [uid, slot] of Object.entries(after.slots)) {
      const machine = this.#machines.get(slot.node)!;
      const attempt = machine.shadow?.spec.attempt;
      const granted = !(uid in before.slots) && attempt?.id === slot.attempt && attempt.phase.startsWith('Stag');
      if (!granted) continue;
      const paused = Annotation.paused in this.#stage.cluster.ledger.annotations || this.#steadyPolicy(machine)?.paused;
      insist(!paused, () => `${slot.node} was given a slot during a pause`);
      insist(
        !(slot.version in after.halts),
        () => `promise 6: ${slot.node} was given a slot for the halted ${slot.version}`,
      );
      if (slot.purpose === 'Update') this.#judgeTime(machine, Date.parse(slot.since));
    }
  }

  #judgeTime(machine: Machine, time: number): void {
    const { windows = [], freezes = [] } = this.#steadyPolicy(machine) ?? {};
    for (const { start = '', duration = '' } of windows) {
      const sinceOpening = ((time - EPOCH) % 86_400_000) - Number(start.slice(-2)) * 60_000;
      const open = sinceOpening >= 0 && sinceOpening < parseDuration(duration)!;
      insist(open, () => `policy: ${machine.name} was given a slot outside its window`);
    }
    const frozen = freezes.some(({ from, until }) => Date.parse(from) <= time && time < Date.parse(until));
    insist(!frozen, () => `policy: ${machine.name} was given a slot during a freeze`);
  }
}
