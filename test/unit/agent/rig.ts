import type { Answer, Message } from '@brupop/agent/logic/effects';
import { ordersOf } from '@brupop/apiserver/decide/orders';
import type { Shadow, ShadowSpec } from '@brupop/models/shadow';
import { Host, type HostOptions, type HostRecord } from '@brupop/sandbox/host/host';
import { Repository } from '@brupop/sandbox/host/repository';
import { AgentProcess, type Mishap, type Request } from '../../simulation/agent-process.ts';
import { answerAgent } from '../../simulation/apiserver.ts';
import { Timeline } from '../../simulation/timeline.ts';
import { NEW, newShadow, OLD, permittedSpec, stagingSpec } from './shadows.ts';

export const CHECK_MS = 120_000;

/** Such as `POST /actions/reboot`, `report` or `claim Claimed`. */
function nameOf(request: Request): string {
  if (request.kind === 'host') return `${request.request.method} ${request.request.path}`;
  return request.message.route === 'claim' ? `claim ${request.message.body.stage}` : 'report';
}

/** One agent between a simulated host and the apiserver's real decisions. The test plays the controller. */
export class Rig {
  readonly timeline = new Timeline();
  readonly repository = new Repository(OLD, NEW);
  readonly host: Host;
  shadow: Shadow | undefined;
  agent!: AgentProcess;
  readonly requests: string[] = [];
  readonly reports: Extract<Message, { route: 'report' }>['body'][] = [];
  readonly records: HostRecord[] = [];
  readonly logged: string[] = [];
  /** Answers in the apiserver's place. */
  outage: Answer | undefined;
  streaming = true;
  restarts = true;
  onRequest: (name: string) => Mishap | undefined = () => undefined;
  #shadows = 0;

  constructor(options: Partial<HostOptions> = {}) {
    const { repository, timeline: clock } = this;
    this.host = new Host({ name: 'node-1', version: OLD, repository, clock, ...options });
    this.host.on('record', (record) => this.records.push(record));
    this.host.on('down', () => this.agent.kill());
    this.host.on('boot', () => this.start());
    this.newShadow();
    this.start();
  }

  get facts() {
    return this.shadow?.status?.host;
  }

  get claim() {
    return this.shadow?.status?.claim?.stage;
  }

  count(event: HostRecord['event']): number {
    return this.records.filter((record) => record.event === event).length;
  }

  run(ms = 30_000): this {
    this.timeline.run(ms);
    return this;
  }

  /** Calls `action` just before the agent next makes the request. */
  before(request: string, action: () => unknown): void {
    const others = this.onRequest;
    let done = false;
    this.onRequest = (name) => {
      if (!done && name.startsWith(request)) {
        done = true;
        action();
      }
      return others(name);
    };
  }

  /** Strikes the next such request. */
  strike(request: string, kind: Mishap['kind'], ms = 5000): void {
    const others = this.onRequest;
    let done = false;
    this.onRequest = (name) => {
      const mishap = others(name);
      if (done || !name.startsWith(request)) return mishap;
      done = true;
      return { kind, ms };
    };
  }

  start(): void {
    const log = (fields: unknown, message?: string) => void this.logged.push(message ?? String(fields));
    this.agent = new AgentProcess({
      timeline: this.timeline,
      host: this.host,
      checkIntervalMs: CHECK_MS,
      log: { info: log, warn: log },
      random: () => 0.5,
      send: (message) => this.outage ?? this.answer(message),
      mishap: (request) => {
        this.requests.push(nameOf(request));
        return this.onRequest(nameOf(request));
      },
      onExit: () => {
        const { agent } = this;
        this.timeline.after(100, () => this.restarts && this.host.isUp && this.agent === agent && this.start());
      },
    });
    this.store(this.shadow);
  }

  restart(): this {
    this.agent.kill();
    this.start();
    return this;
  }

  answer(message: Message): Answer {
    const { answer, shadow } = answerAgent(this.shadow, message, this.timeline.now());
    if (message.route === 'report' && answer.kind === 'accepted') this.reports.push(message.body);
    if (shadow !== this.shadow) this.store(shadow);
    return answer;
  }

  store(shadow: Shadow | undefined): void {
    this.shadow = shadow;
    this.timeline.after(1, () => this.streaming && this.agent.deliver(ordersOf(shadow)));
  }

  newShadow(): void {
    this.store(newShadow(`shadow-${++this.#shadows}`));
  }

  order(version?: string, options?: Parameters<typeof stagingSpec>[2]): this {
    return this.specify(stagingSpec(this.host, version, options));
  }

  permit(bootId = this.host.bootId): this {
    return this.specify(permittedSpec(this.shadow!.spec, bootId));
  }

  specify(spec: ShadowSpec): this {
    this.store({ ...this.shadow!, spec });
    return this;
  }

  /** Acts as another client of the host's API. */
  command(action: string): void {
    this.host.handle('POST', `/actions/${action}`);
  }
}

export function idle(options?: Partial<HostOptions>): Rig {
  return new Rig(options).run();
}

export function staged(options?: Partial<HostOptions>): Rig {
  return idle(options).order().run();
}
