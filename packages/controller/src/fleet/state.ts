import type { ControllerDefaults } from '@brupop/models/ledger';
import { Component, nodeNameOf, shadowName } from '@brupop/models/names';
import type { Shadow } from '@brupop/models/shadow';
import type {
  AttachmentView,
  BudgetView,
  EvictionAnswer,
  Fleet,
  GateAnswer,
  JobView,
  LedgerView,
  NodeView,
  PodView,
} from './fleet.ts';
import { Grouped } from './grouped.ts';

const MAX_DEPARTED = 2000;
const CRASHING = 'crashing';

function put<Value>(map: Map<string, Value>, key: string | undefined, value: Value | undefined): void {
  if (key === undefined) return;
  if (value) map.set(key, value);
  else map.delete(key);
}

/** The views and their indexes, fed one change at a time by watches or by lists. */
export class FleetState {
  readonly nodes = new Map<string, NodeView>();
  readonly evictions = new Map<string, EvictionAnswer>();
  readonly gates = new Map<string, GateAnswer>();
  readonly jobErrors = new Map<string, string>();
  readonly #departed = new Map<string, NodeView>();
  readonly #shadows = new Map<string, Shadow>();
  readonly #jobs = new Map<string, JobView>();
  readonly #podsByNode = new Grouped<PodView>((pod) => pod.node);
  readonly #podsByOwner = new Grouped<PodView>((pod) => pod.owner?.uid);
  readonly #podsByComponent = new Grouped<PodView>((pod) =>
    pod.component === Component.agent ? undefined : pod.component,
  );
  readonly #crashingPods = new Grouped<PodView>((pod) => (pod.crashing && !pod.terminating ? CRASHING : undefined));
  readonly #budgets = new Grouped<BudgetView>((budget) => budget.namespace);
  readonly #attachments = new Grouped<AttachmentView>((attachment) => attachment.node);

  nodeChanged(previous: NodeView | undefined, next: NodeView | undefined): void {
    put(this.nodes, (next ?? previous)?.name, next);
  }

  nodeDeparted(last: NodeView): void {
    this.#departed.set(last.uid, last);
    if (this.#departed.size > MAX_DEPARTED) put(this.#departed, this.#departed.keys().next().value, undefined);
  }

  shadowChanged(previous: Shadow | undefined, next: Shadow | undefined): void {
    const name = (next ?? previous)?.metadata.name ?? '';
    if (shadowName(nodeNameOf(name)) === name) put(this.#shadows, nodeNameOf(name), next);
  }

  podChanged(previous: PodView | undefined, next: PodView | undefined): void {
    for (const index of [this.#podsByNode, this.#podsByOwner, this.#podsByComponent, this.#crashingPods])
      index.replace(previous, next);
  }

  budgetChanged(previous: BudgetView | undefined, next: BudgetView | undefined): void {
    this.#budgets.replace(previous, next);
  }

  attachmentChanged(previous: AttachmentView | undefined, next: AttachmentView | undefined): void {
    this.#attachments.replace(previous, next);
  }

  jobChanged(previous: JobView | undefined, next: JobView | undefined): void {
    const job = next ?? previous;
    put(this.#jobs, job && `${job.namespace}/${job.name}`, next);
  }

  /** Not a copy: it is only consistent until the next change. */
  fleet(ledger: LedgerView, defaults: ControllerDefaults, operator: Fleet['operator']): Fleet {
    return {
      nodes: this.nodes,
      departed: this.#departed,
      shadows: this.#shadows,
      podsByNode: this.#podsByNode,
      podsByOwner: this.#podsByOwner,
      podsByComponent: this.#podsByComponent,
      crashingPods: this.#crashingPods.get(CRASHING),
      budgetsByNamespace: this.#budgets,
      attachmentsByNode: this.#attachments,
      jobs: this.#jobs,
      evictions: this.evictions,
      gates: this.gates,
      jobErrors: this.jobErrors,
      ledger,
      defaults,
      operator,
    };
  }
}
