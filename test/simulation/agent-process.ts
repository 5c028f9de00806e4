import type { Answer, Effect, HostReply, Message, Routine, World } from '@brupop/agent/logic/effects';
import { live } from '@brupop/agent/logic/live';
import type { Orders } from '@brupop/models/protocol';
import { FatalError } from '@brupop/runtime/program';
import type { Host } from '@brupop/sandbox/host/host';
import type { Timeline } from './timeline.ts';

export type Request = Exclude<Effect, { kind: 'wait' }>;

export const MISHAPS = [
  'crash-before',
  'crash-after',
  'lose-request',
  'lose-reply',
  'freeze-before',
  'freeze-after',
  // The sender gives up, and the request lands all the same after `ms`.
  'land-late',
] as const;

export interface Mishap {
  kind: (typeof MISHAPS)[number];
  ms: number;
}

export interface Surroundings extends Pick<World, 'checkIntervalMs' | 'log' | 'random'> {
  timeline: Timeline;
  host: Host;
  send: (message: Message) => Answer;
  mishap: (request: Request) => Mishap | undefined;
  /** The process has ended by itself, or through a mishap. */
  onExit: () => void;
}

const MAX_STEPS_AT_ONCE = 1000;
const NO_HOST_REPLY: HostReply = { status: undefined, error: 'socket hang up' };
const NO_ANSWER: Answer = { kind: 'failed', error: 'timed out' };

/** The agent's real logic, driven on the fake clock. */
export class AgentProcess {
  readonly #around: Surroundings;
  readonly #life: Routine;
  #orders: Orders | undefined;
  #stopping = false;
  #alive = true;
  #cancel: () => void;
  #waiting = false;

  constructor(around: Surroundings) {
    this.#around = around;
    const { timeline, host, checkIntervalMs, log, random } = around;
    const orders = () => this.#orders;
    const stopping = () => this.#stopping;
    this.#life = live({ bootId: host.bootId, checkIntervalMs, log, random, now: timeline.now, orders, stopping });
    this.#cancel = timeline.after(0, () => this.#advance());
  }

  get alive(): boolean {
    return this.#alive;
  }

  deliver(orders: Orders): void {
    this.#orders = orders;
    this.#wake();
  }

  terminate(): void {
    this.#stopping = true;
    this.#wake();
  }

  kill(): void {
    this.#alive = this.#waiting = false;
    this.#cancel();
  }

  #wake(): void {
    if (!this.#waiting) return;
    this.#cancel();
    this.#later(0, () => this.#advance());
  }

  #later(ms: number, callback: () => void): void {
    this.#waiting = false;
    this.#cancel = ms === Infinity ? () => undefined : this.#around.timeline.after(ms, callback);
  }

  #exit(): void {
    this.kill();
    this.#around.onExit();
  }

  #advance(first?: unknown): void {
    this.#waiting = false;
    let result = first;
    for (let steps = 0; steps < MAX_STEPS_AT_ONCE; steps++) {
      const effect = this.#next(result);
      if (!effect) {
        this.#exit();
        return;
      }
      if (effect.kind === 'wait') {
        this.#later(effect.ms, () => this.#advance());
        this.#waiting = true;
        return;
      }
      const mishap = this.#around.mishap(effect);
      if (mishap) {
        this.#suffer(mishap, effect);
        return;
      }
      result = this.#perform(effect);
    }
    throw new Error(`the agent of ${this.#around.host.name} spins without waiting`);
  }

  #next(result: unknown): Effect | undefined {
    try {
      return this.#life.next(result).value ?? undefined;
    } catch (error) {
      if (error instanceof FatalError) return undefined;
      throw error;
    }
  }

  #perform(request: Request): HostReply | Answer {
    if (request.kind === 'send') return this.#around.send(request.message);
    const { method, path, body } = request.request;
    const reply = this.#around.host.handle(method, path, body);
    return reply.status === 0 ? NO_HOST_REPLY : reply;
  }

  #suffer({ kind, ms }: Mishap, request: Request): void {
    const happensNow = kind === 'crash-after' || kind === 'lose-reply' || kind === 'freeze-after';
    const result = happensNow ? this.#perform(request) : undefined;
    if (kind === 'crash-before' || kind === 'crash-after') {
      this.#exit();
      return;
    }
    if (kind === 'freeze-before') {
      this.#later(ms, () => this.#advance(this.#perform(request)));
      return;
    }
    if (kind === 'freeze-after') {
      this.#later(ms, () => this.#advance(result));
      return;
    }
    // A unix socket has nowhere to keep a request.
    if (kind === 'land-late' && request.kind === 'send') this.#around.timeline.after(ms, () => this.#perform(request));
    this.#later(1, () => this.#advance(request.kind === 'host' ? NO_HOST_REPLY : NO_ANSWER));
  }
}
