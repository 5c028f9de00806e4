import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { appendFileSync, closeSync, openSync } from 'node:fs';
import { constants } from 'node:os';
import { dirname, isAbsolute, normalize } from 'node:path';
import type { Writable } from 'node:stream';

export interface Exit {
  /** As a shell reports it: 128 plus the number of the signal, if one ended the process. */
  code: number;
  signal?: NodeJS.Signals;
}

export interface ProcessSpec {
  command: string;
  args: string[];
  /** The whole environment; nothing is inherited. */
  env: NodeJS.ProcessEnv;
  /** Both output streams are appended to this file. */
  logFile: string;
}

export interface RunningProcess {
  readonly pid: number | undefined;
  readonly exited: Promise<Exit>;
  signal(signal: NodeJS.Signals): void;
}

const COULD_NOT_START = 127;

/** Each line of input is the list of live process groups. Input ends when the sandbox does, even by SIGKILL. */
const WATCHDOG = 'while read -r line; do live=$line; done; for id in $live; do kill -9 "-$id"; done; rm -rf -- "$@"';

/** Starts every process of one sandbox, and sees to it that none of them outlives it. */
export class Processes {
  readonly #running = new Set<RunningProcess>();
  readonly #watchdog: ChildProcessByStdio<Writable, null, null>;
  readonly #watchdogGone: Promise<unknown>;
  #closed = false;

  /** `temporary` are paths that are removed once the processes have ended. */
  constructor(temporary: string[]) {
    // They go to `rm -rf`, so anything but a full path below a top-level folder is a mistake that must not get there.
    for (const path of temporary) {
      if (!isAbsolute(path) || dirname(normalize(path)) === '/') throw new Error(`"${path}" is not a temporary path`);
    }
    this.#watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'brupop-sandbox-watchdog', ...temporary], {
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
    });
    this.#watchdogGone = new Promise((resolve) => this.#watchdog.on('close', resolve).on('error', resolve));
    // `close` ends the processes too, so losing the watchdog is no reason to fail.
    this.#watchdog.stdin.on('error', () => undefined);
  }

  start({ command, args, env, logFile }: ProcessSpec): RunningProcess {
    if (this.#closed) throw new Error(`${command} was not started, as the sandbox is stopping`);
    const log = openSync(logFile, 'a');
    // In a group of its own, so that Ctrl-C reaches only the sandbox and not the cluster under its feet.
    const child = spawn(command, args, { env, stdio: ['ignore', log, log], detached: true });
    closeSync(log);
    const exited = new Promise<Exit>((resolve) => {
      child.on('exit', (code, signal) => {
        resolve(signal === null ? { code: code ?? 0 } : { code: 128 + constants.signals[signal], signal });
      });
      child.on('error', (error) => {
        appendFileSync(logFile, `${error.message}\n`);
        resolve({ code: COULD_NOT_START });
      });
    });
    const running: RunningProcess = { pid: child.pid, exited, signal: (signal) => void child.kill(signal) };
    this.#running.add(running);
    this.#tellWatchdog();
    void exited.then(() => {
      this.#running.delete(running);
      this.#tellWatchdog();
    });
    return running;
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const running of this.#running) running.signal('SIGKILL');
    await Promise.all([...this.#running].map(({ exited }) => exited));
    this.#watchdog.stdin.end();
    await this.#watchdogGone;
  }

  #tellWatchdog(): void {
    this.#watchdog.stdin.write(`${[...this.#running].map(({ pid }) => pid).join(' ')}\n`);
  }
}
