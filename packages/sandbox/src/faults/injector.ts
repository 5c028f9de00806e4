import { EventEmitter } from 'node:events';
import type { ServerResponse } from 'node:http';
import { finished, pipeline } from 'node:stream/promises';
import { type Call, isStream, type Matcher } from './call.ts';
import type { Exchange } from './relay.ts';
import { Streams } from './streams.ts';

export type Fault =
  | { kind: 'kill-before' | 'kill-after' | 'lose-reply' }
  /** A request that was frozen before goes out after the thaw, as if from a process stopped at the worst moment. */
  | { kind: 'freeze-before' | 'freeze-after'; until: (call: Call) => Promise<unknown> }
  /** The call is refused, and never reaches its peer. */
  | { kind: 'refuse'; status: 410 | 429 | 500 }
  /** The call waits while something else is done to the cluster. */
  | { kind: 'interrupt'; with: (call: Call) => Promise<unknown> };

/** Springs once, at the first call that it matches. */
export interface Trap {
  /** The call that sprang it. */
  readonly call: Call | undefined;
  disarm(): void;
}

interface ArmedTrap {
  matches: Matcher;
  fault: Fault;
  call: Call | undefined;
  disarm(): void;
}

const REASONS = { 410: 'Expired', 429: 'TooManyRequests', 500: 'InternalError' };

function refuse(response: ServerResponse, code: keyof typeof REASONS): void {
  const status = { kind: 'Status', status: 'Failure', code, reason: REASONS[code], message: 'an injected fault' };
  response.writeHead(code, { 'content-type': 'application/json', ...(code === 429 && { 'retry-after': '1' }) });
  response.end(JSON.stringify(status));
}

async function freeze(call: Call, until: (call: Call) => Promise<unknown>): Promise<void> {
  call.caller.signal('SIGSTOP');
  try {
    await until(call);
  } finally {
    call.caller.signal('SIGCONT');
  }
}

/** Decides what happens to each call that a relay has caught. With no trap armed it passes all of them on. */
export class FaultInjector extends EventEmitter<{ call: [Call] }> {
  readonly streams = new Streams();
  readonly #traps = new Set<ArmedTrap>();

  /** A call springs one trap at most: the oldest that matches. */
  arm(matches: Matcher, fault: Fault): Trap {
    const trap: ArmedTrap = { matches, fault, call: undefined, disarm: () => this.#traps.delete(trap) };
    this.#traps.add(trap);
    return trap;
  }

  async handle(exchange: Exchange): Promise<void> {
    const { call, response } = exchange;
    this.emit('call', call);
    const fault = this.#spring(call);
    if (fault?.kind === 'kill-before') call.caller.signal('SIGKILL');
    else if (fault?.kind === 'refuse') refuse(response, fault.status);
    else await this.#passOn(exchange, fault);
  }

  async #passOn(exchange: Exchange, fault: Fault | undefined): Promise<void> {
    const { call, response } = exchange;
    if (fault?.kind === 'freeze-before') await freeze(call, fault.until);
    if (fault?.kind === 'interrupt') await fault.with(call);

    const reply = await exchange.send();
    if (fault?.kind === 'kill-after' || fault?.kind === 'lose-reply') {
      if (fault.kind === 'kill-after') call.caller.signal('SIGKILL');
      response.destroy();
      if (isStream(call)) reply.destroy();
      else await finished(reply.resume());
      return;
    }
    if (fault?.kind === 'freeze-after') await freeze(call, fault.until);
    response.writeHead(reply.statusCode ?? 502, reply.headers);
    if (isStream(call) && reply.statusCode === 200) await this.streams.carry(call, reply, response);
    else await pipeline(reply, response);
  }

  #spring(call: Call): Fault | undefined {
    const trap = [...this.#traps].find(({ matches }) => matches(call));
    if (!trap) return undefined;
    trap.disarm();
    trap.call = call;
    return trap.fault;
  }
}
