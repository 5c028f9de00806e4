import { type ChildProcess, fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import type { Container } from '@brupop/sandbox/kubelet/container';
import type { PodContext, PodRunner } from '@brupop/sandbox/kubelet/runtime';
import type { Exit } from '@brupop/sandbox/system/processes';
import type { AgentHostMessage, Endpoint } from './agent-host.ts';

const AGENTS_PER_PROCESS = 1250;
const KILLED: Exit = { code: 137, signal: 'SIGKILL' };

/** Runs a sandbox's agent pods inside a few processes. */
export class AgentPool {
  /** Rejects if one of the processes dies. */
  readonly failure: Promise<never>;
  readonly #processes: ChildProcess[];
  /** A node keeps to one process, so that its old agent has ended before its new one starts. */
  readonly #homes = new Map<string, ChildProcess | undefined>();
  #apiservers = '';
  #started = 0;

  /** `execPath` is the Node.js that the sandbox's other programs run on. */
  constructor(agents: number, execPath: string) {
    const module = fileURLToPath(new URL('agent-host.ts', import.meta.url));
    this.#processes = Array.from({ length: Math.ceil(agents / AGENTS_PER_PROCESS) }, () => fork(module, { execPath }));
    this.failure = new Promise((_, reject) => {
      for (const child of this.#processes) child.on('exit', () => reject(new Error('A process of agents has ended.')));
    });
    this.failure.catch(() => undefined);
  }

  readonly runner: PodRunner = (context) => (context.program === 'agent' ? this.#start(context) : undefined);

  setApiservers(ready: Endpoint[]): void {
    if (JSON.stringify(ready) === this.#apiservers) return;
    this.#apiservers = JSON.stringify(ready);
    for (const child of this.#processes) send(child, { kind: 'apiservers', ready });
  }

  close(): void {
    for (const child of this.#processes) child.kill('SIGKILL');
  }

  async #start({ host, logFile, prepare, setReady }: PodContext): Promise<Container> {
    const { env } = await prepare();
    const child = this.#homes.get(host.name) ?? this.#processes[this.#homes.size % this.#processes.length];
    this.#homes.set(host.name, child);
    const id = ++this.#started;
    send(child, { kind: 'start', id, env, logFile });
    setReady(true);
    let end: (exit: Exit) => void;
    const exited = new Promise<Exit>((resolve) => (end = resolve));
    const signal = (): void => {
      send(child, { kind: 'kill', id });
      end(KILLED);
    };
    return { exited, signal };
  }
}

function send(child: ChildProcess | undefined, message: AgentHostMessage): void {
  // `failure` tells of a process that has gone.
  child?.send(message, () => undefined);
}
