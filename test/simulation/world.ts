import type { PodView } from '@brupop/controller/fleet/fleet';
import { Annotation, Component } from '@brupop/models/names';
import type { PolicySpec } from '@brupop/models/policy';
import { LEDGER, merged } from './cluster.ts';
import { Controller, LEASE_MS } from './controller.ts';
import { Machine } from './machine.ts';
import { addNode, addPod, SPARE_NODE } from './objects.ts';
import { Referee } from './referee.ts';
import { NEW, type NodePlan, type Scenario } from './scenario.ts';
import { Stage } from './stage.ts';
import { Workload } from './workloads.ts';

/** Reaches the hosts with low seeds only. */
export const EARLY_WAVE = 1000;

/** A cluster with the operator installed, at the moment when a release appears. */
export class World {
  readonly scenario: Scenario;
  readonly stage: Stage;
  readonly referee: Referee;
  /** Those whose Node was deleted stay in here. */
  readonly machines = new Map<string, Machine>();
  readonly workloads: Workload[];
  controller: Controller;
  readonly #apiserverPod: string;

  constructor(scenario: Scenario, stage = new Stage(scenario)) {
    this.scenario = scenario;
    this.stage = stage;
    this.referee = new Referee(stage, scenario, this.machines);
    stage.repository.publish(NEW, { fault: scenario.releaseFault, wave: EARLY_WAVE });
    addNode(stage, SPARE_NODE);
    this.#apiserverPod = addPod(stage, 'apiserver', SPARE_NODE, { component: Component.apiserver });
    for (const plan of scenario.nodes) this.addMachine(plan);
    const crashesOn = (node: string) => this.machines.get(node)?.host.releaseFault === 'pods-crash';
    this.workloads = scenario.workloads.map((plan, index) => new Workload(stage, `app-${index}`, plan, crashesOn));
    for (const [name, spec] of new Map(scenario.policies.map(({ name, spec }) => [name, spec])))
      this.setPolicy(name, spec);
    this.controller = this.#elect();
  }

  get living(): Machine[] {
    return [...this.machines.values()].filter(({ node }) => node);
  }

  workloadOf({ owner }: PodView): Workload | undefined {
    return this.workloads.find(({ name }) => name === owner?.uid);
  }

  addMachine(plan: NodePlan): void {
    const name = `node-${this.machines.size + 1}`;
    const isBroken = (owner: string) =>
      this.workloads.some((workload) => workload.name === owner && workload.plan.broken);
    const machine = new Machine(this.stage, name, plan, this.scenario.daemonSet, isBroken);
    this.machines.set(name, machine);
    this.referee.follow(machine);
    const { tell } = this.stage;
    if (tell)
      machine.host.on(
        'record',
        ({ event, version }) => event === 'refresh' || tell(`host ${name}: ${event} on ${version}`),
      );
  }

  /** Each policy but the default selects the pool of its name. */
  setPolicy(name: string, spec: PolicySpec): void {
    const nodeSelector = name === 'default' ? undefined : { matchLabels: { pool: name } };
    const generation = (this.stage.cluster.tables.policy.get(name)?.metadata.generation ?? 0) + 1;
    const metadata = { name, uid: this.stage.cluster.newUid(), generation, resourceVersion: '' };
    this.stage.cluster.put('policy', name, { metadata, spec: { ...spec, nodeSelector } }, 'admin');
  }

  annotateLedger(key: string, value: string | null): void {
    const { cluster } = this.stage;
    cluster.update('ledger', LEDGER, { annotations: merged(cluster.ledger.annotations, { [key]: value }) }, 'admin');
  }

  /** `brupop retry`. */
  retry({ name, shadow }: Machine): void {
    if (!shadow) return;
    this.referee.excuses.overruled.add(name);
    const annotations = merged(shadow.metadata.annotations, { [Annotation.retry]: 'now' });
    this.stage.cluster.update('shadow', name, { metadata: { ...shadow.metadata, annotations } }, 'admin');
  }

  setApiserverUp(up: boolean): void {
    const { stage } = this;
    if (stage.apiserverUp === up) return;
    stage.apiserverUp = up;
    stage.cluster.update('pod', this.#apiserverPod, { ready: up, readySince: stage.timeline.now() }, 'kubernetes');
    for (const machine of this.living) machine.stream();
  }

  #elect(): Controller {
    const { cluster, timeline } = this.stage;
    const evict = ({ uid }: PodView) => {
      const pod = cluster.tables.pod.get(uid);
      return !pod || this.workloadOf(pod)!.evict(pod);
    };
    return new Controller(this.stage, evict, () => timeline.after(LEASE_MS, () => (this.controller = this.#elect())));
  }
}
