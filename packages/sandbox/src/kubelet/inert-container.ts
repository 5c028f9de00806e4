import { constants } from 'node:os';
import type { Pod } from './objects.ts';
import { durationSetting } from '@brupop/runtime/settings';
import type { Exit } from '../system/processes.ts';
import { PodAnnotation } from './annotations.ts';
import { type Container, ContainerConfigError, type SetReady } from './container.ts';

interface Behaviour {
  startMs: number;
  stopMs: number;
  runMs: number;
  exitCode: number;
  passesProbe: boolean;
}

const Duration = durationSetting();
const MAX_TIMER_MS = 2 ** 31 - 1;

export function behaviourOf(pod: Pod): Behaviour {
  const annotations = pod.metadata.annotations ?? {};
  const text = (name: string): string | undefined => annotations[name]?.trim().toLowerCase();
  const refuse = (name: string, expected: string): never => {
    throw new ContainerConfigError(`${name} is ${JSON.stringify(annotations[name])}, but must be ${expected}`);
  };
  const time = (name: string, fallback: number): number => {
    const value = text(name);
    if (value === undefined) return fallback;
    return value === 'never'
      ? Infinity
      : (Duration.safeParse(value).data ?? refuse(name, 'a time such as 5s, or never'));
  };
  const exitCode = text(PodAnnotation.exitCode);
  if (exitCode !== undefined && !/^\d{1,3}$/.test(exitCode)) refuse(PodAnnotation.exitCode, 'a whole number');
  const isJob = pod.metadata.ownerReferences?.some(({ kind }) => kind === 'Job') ?? false;
  return {
    startMs: time(PodAnnotation.start, 0),
    stopMs: time(PodAnnotation.stop, 0),
    runMs: time(PodAnnotation.run, isJob || exitCode !== undefined ? 0 : Infinity),
    exitCode: Number(exitCode ?? 0),
    passesProbe: text(PodAnnotation.ready) !== 'false',
  };
}

/** A container that runs nothing, and acts out its pod's annotations. */
export class InertContainer implements Container {
  readonly exited: Promise<Exit>;
  readonly #setReady: SetReady;
  readonly #startedAt = Date.now();
  #behaviour: Behaviour;
  #stoppingSince = Infinity;
  #timer?: NodeJS.Timeout;
  #exit?: (exit: Exit) => void;

  constructor(pod: Pod, setReady: SetReady) {
    this.#behaviour = behaviourOf(pod);
    this.#setReady = setReady;
    this.exited = new Promise((resolve) => (this.#exit = resolve));
    this.#act();
  }

  update(pod: Pod): void {
    try {
      this.#behaviour = behaviourOf(pod);
    } catch {
      // A running container keeps its settings; the next start shows what is wrong with the new ones.
    }
    this.#act();
  }

  signal(signal: NodeJS.Signals): void {
    if (signal === 'SIGKILL') this.#end({ code: 128 + constants.signals[signal], signal });
    if (signal === 'SIGTERM') this.#stoppingSince = Math.min(this.#stoppingSince, Date.now());
    this.#act();
  }

  #act(): void {
    clearTimeout(this.#timer);
    if (this.#exit === undefined) return;
    const { startMs, stopMs, runMs, exitCode, passesProbe } = this.#behaviour;
    const now = Date.now();
    const [readyAt, doneAt] = [this.#startedAt + startMs, this.#startedAt + runMs];
    const stoppedAt = this.#stoppingSince + stopMs;
    if (now >= Math.min(doneAt, stoppedAt)) {
      this.#end({ code: now >= doneAt ? exitCode : 0 });
      return;
    }
    this.#setReady(passesProbe && now >= readyAt);
    const next = Math.min(...[readyAt, doneAt, stoppedAt].filter((time) => time > now));
    if (next !== Infinity) this.#timer = setTimeout(() => this.#act(), Math.min(next - now, MAX_TIMER_MS));
  }

  #end(exit: Exit): void {
    this.#exit?.(exit);
    this.#exit = undefined;
  }
}

/** What a bad release makes of a container. */
export function crashingContainer(): Container {
  return { exited: Promise.resolve({ code: 1 }), signal: () => undefined };
}
