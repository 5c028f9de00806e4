import type { Answer, Message } from '@brupop/agent/logic/effects';
import { nodeUidOf, ordersOf } from '@brupop/apiserver/decide/orders';
import type { NodeView } from '@brupop/controller/fleet/fleet';
import { Annotation, Component, INTERFACE_VERSION, Label } from '@brupop/models/names';
import type { Shadow } from '@brupop/models/shadow';
import { Host } from '@brupop/sandbox/host/host';
import { AgentProcess, type Mishap, type Request } from './agent-process.ts';
import { answerAgent } from './apiserver.ts';
import { merged } from './cluster.ts';
import { addNode, addPod } from './objects.ts';
import { MINUTE, type NodePlan, OLD, ZONE_LABEL } from './scenario.ts';
import type { Stage } from './stage.ts';
import { EPOCH } from './timeline.ts';
import { startContainer } from './workloads.ts';

/** Longer than the default, since idle checks would otherwise be most of the simulation's work. */
export const CHECK_INTERVAL_MS = 30 * MINUTE;
const NODE_GRACE_MS = 40_000;
const TERMINATION_GRACE_MS = 10_000;

export const FOREIGN_LABELS = { [Label.excludeFromLoadBalancers]: 'theirs' };
export const FOREIGN_ANNOTATIONS = {
  [Annotation.karpenterDoNotDisrupt]: 'true',
  [Annotation.autoscalerScaleDownDisabled]: 'false',
};

/** One node: its host, its kubelet, and its agent with its way to the apiserver. */
export class Machine {
  readonly name: string;
  readonly plan: NodePlan;
  readonly host: Host;
  readonly uid: string;
  /** Strikes the agent's request after `skip` others. */
  mishap: (Mishap & { skip: number }) | undefined;
  /** Until then the agent hears nothing new from its stream. */
  streamLagsUntil = 0;
  readonly #stage: Stage;
  readonly #isBroken: (owner: string) => boolean;
  #agent: AgentProcess | undefined;
  #agentPod: string | undefined;
  #kubeletStalled = false;
  #containersEnded = false;
  #streamDue = false;

  constructor(stage: Stage, name: string, plan: NodePlan, daemonSet: boolean, isBroken: (owner: string) => boolean) {
    const { timeline, cluster, repository } = (this.#stage = stage);
    this.name = name;
    this.plan = plan;
    this.#isBroken = isBroken;
    let boots = 0;
    this.host = new Host({
      name,
      version: OLD,
      repository,
      clock: timeline,
      settings: { seed: plan.lateWave ? 2000 : 0 },
      durations: { command: 0, download: plan.downloadMs, shutdown: plan.shutdownMs, reboot: plan.rebootMs },
      newBootId: () => `${name}-boot-${++boots}`,
    });
    const labels = { [Label.interfaceVersion]: INTERFACE_VERSION, pool: plan.pool, [ZONE_LABEL]: plan.zone };
    addNode(stage, name, {
      version: OLD,
      bootId: this.host.bootId,
      labels: { ...labels, ...(plan.foreignMarks && FOREIGN_LABELS) },
      annotations: plan.foreignMarks ? FOREIGN_ANNOTATIONS : {},
      ...(timeline.now() > EPOCH && { createdAt: timeline.now(), readySince: timeline.now() }),
    });
    this.uid = this.node!.uid;
    if (daemonSet) addPod(stage, 'daemon', name, { owner: { kind: 'DaemonSet', name: 'daemon', uid: 'daemon' } });

    this.host.on('down', () => {
      this.#agent?.kill();
      this.#containersEnded = true;
      this.#expectHeartbeat();
    });
    // The agent may be up before or after the Node shows the new boot.
    this.host.on('boot', () => {
      timeline.after(stage.random() * 2000, () => this.#reportStatus());
      timeline.after(stage.random() * 2000, () => this.#startAgent());
    });
    cluster.watchers.add(({ kind, key }) => kind === 'shadow' && key === name && this.stream());
    this.#scheduleAgent();
  }

  get node(): NodeView | undefined {
    return this.#stage.cluster.tables.node.get(this.name);
  }

  get shadow(): Shadow | undefined {
    const shadow = this.#stage.cluster.tables.shadow.get(this.name);
    return shadow && nodeUidOf(shadow) === this.uid ? shadow : undefined;
  }

  get labelled(): boolean {
    return this.node?.labels[Label.interfaceVersion] !== undefined;
  }

  /** The host's settings are not its own. */
  get pinned(): boolean {
    const { 'version-lock': lock, 'ignore-waves': ignoreWaves } = this.host.settings.committed;
    return lock !== 'latest' || ignoreWaves;
  }

  setLabelled(labelled: boolean): void {
    if (!this.node || labelled === this.labelled) return;
    const labels = merged(this.node.labels, { [Label.interfaceVersion]: labelled ? INTERFACE_VERSION : null });
    this.#stage.cluster.update('node', this.name, { labels }, 'admin');
    this.#scheduleAgent();
  }

  /** As when the DaemonSet rolls. */
  terminateAgent(): void {
    const agent = this.#agent;
    if (!agent?.alive) {
      this.#agentEnded();
      return;
    }
    agent.terminate();
    this.#stage.timeline.after(TERMINATION_GRACE_MS, () => {
      if (!agent.alive) return;
      agent.kill();
      this.#agentEnded();
    });
  }

  setKubeletStalled(stalled: boolean): void {
    if (stalled === this.#kubeletStalled) return;
    this.#kubeletStalled = stalled;
    if (stalled) {
      this.#expectHeartbeat();
      return;
    }
    this.#reportStatus();
    this.#startAgent();
  }

  /** The instance is terminated, and its Node deleted. */
  remove(): void {
    const { cluster, timeline, random } = this.#stage;
    this.host.remove();
    this.#agent?.kill();
    cluster.delete('node', this.name, 'admin');
    timeline.after(random() * 20, () => cluster.delete('shadow', this.name, 'kubernetes'));
    timeline.after(random() * NODE_GRACE_MS, () => {
      for (const { uid } of this.#pods()) cluster.delete('pod', uid, 'kubernetes');
    });
  }

  /** Sends the agent its orders as they stand now. */
  stream(): void {
    const { timeline } = this.#stage;
    const agent = this.#agent;
    const lag = this.streamLagsUntil - timeline.now();
    if (!agent?.alive || !this.#stage.apiserverUp) return;
    if (lag <= 0) {
      const orders = ordersOf(this.shadow);
      timeline.after(1, () => agent.deliver(orders));
    } else if (!this.#streamDue) {
      this.#streamDue = true;
      timeline.after(lag, () => {
        this.#streamDue = false;
        this.stream();
      });
    }
  }

  get #kubeletRuns(): boolean {
    return this.host.isUp && !this.#kubeletStalled && this.host.releaseFault !== 'kubelet-dead';
  }

  #pods() {
    return this.#stage.cluster.pods(({ node }) => node === this.name);
  }

  #expectHeartbeat(): void {
    const { cluster, timeline } = this.#stage;
    timeline.after(NODE_GRACE_MS, () => {
      if (this.#kubeletRuns || !this.node?.ready) return;
      const unready = { ready: false, readySince: timeline.now() };
      cluster.update('node', this.name, unready, 'kubernetes');
      for (const { uid, ready } of this.#pods()) if (ready) cluster.update('pod', uid, unready, 'kubernetes');
    });
  }

  #reportStatus(): void {
    const { node, host } = this;
    if (!node) return;
    if (!this.#kubeletRuns) {
      this.#expectHeartbeat();
      return;
    }
    const { cluster, timeline } = this.#stage;
    const status = { ready: true, readySince: node.ready ? node.readySince : timeline.now() };
    const news = !node.ready || node.bootId !== host.bootId;
    if (news)
      cluster.update('node', this.name, { ...status, bootId: host.bootId, version: host.version }, 'kubernetes');
    // Until then, the pods still show the readiness of containers that the reboot ended.
    timeline.after(500, () => {
      if (!this.#kubeletRuns) return;
      for (const { uid, component, owner, ready } of this.#pods()) {
        if (ready && !this.#containersEnded) continue;
        const fault = component ? 'agent-dead' : 'pods-crash';
        startContainer(this.#stage, uid, host.releaseFault === fault || this.#isBroken(owner!.uid));
      }
      this.#containersEnded = false;
    });
  }

  #scheduleAgent(): void {
    if (!this.labelled) {
      this.terminateAgent();
      return;
    }
    const owner = { kind: 'DaemonSet', name: 'agent', uid: 'agent' };
    const ready = this.#kubeletRuns && this.host.releaseFault !== 'agent-dead';
    this.#agentPod ??= addPod(this.#stage, 'agent', this.name, { owner, component: Component.agent, ready });
    this.#startAgent();
  }

  #agentEnded(): void {
    const { cluster, timeline } = this.#stage;
    if (this.labelled) return void timeline.after(1000, () => this.#startAgent());
    if (this.#agentPod !== undefined) cluster.delete('pod', this.#agentPod, 'kubernetes');
    this.#agentPod = undefined;
  }

  #startAgent(): void {
    const { host } = this;
    if (this.#agent?.alive || !this.#kubeletRuns || host.releaseFault === 'agent-dead') return;
    if (!this.labelled) {
      this.#agentEnded();
      return;
    }
    const stage = this.#stage;
    const log = (fields: unknown, message?: string) => {
      stage.logLines++;
      stage.tell?.(`agent ${this.name}: ${message ?? ''} ${JSON.stringify(fields)}`);
    };
    this.#agent = new AgentProcess({
      timeline: stage.timeline,
      host,
      checkIntervalMs: CHECK_INTERVAL_MS,
      log: { info: log, warn: log },
      random: stage.random,
      send: (message) => this.#answer(message),
      mishap: (request) => this.#takeMishap(request),
      onExit: () => this.#agentEnded(),
    });
    this.stream();
  }

  #takeMishap(request: Request): Mishap | undefined {
    const { mishap } = this;
    // A mishap that strikes a read is one that strikes just before the next write.
    if (!mishap || (request.kind === 'host' && request.request.method === 'GET') || mishap.skip-- > 0) return undefined;
    this.mishap = undefined;
    this.#stage.tell?.(`agent ${this.name}: ${mishap.kind} ${JSON.stringify(request).slice(0, 120)}`);
    return mishap;
  }

  #answer(message: Message): Answer {
    const { cluster, timeline, apiserverUp } = this.#stage;
    if (!apiserverUp) return { kind: 'failed', error: 'connection refused' };
    const before = this.shadow;
    const { answer, shadow } = answerAgent(before, message, timeline.now());
    if (shadow && shadow !== before) cluster.put('shadow', this.name, shadow, 'agent');
    return answer;
  }
}
