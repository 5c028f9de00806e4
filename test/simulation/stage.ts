import type { ControllerDefaults } from '@brupop/models/ledger';
import { Repository } from '@brupop/sandbox/host/repository';
import { Cluster } from './cluster.ts';
import { HOOK_NAMESPACE, MINUTE, OLD, OLDEST, type Scenario } from './scenario.ts';
import { Timeline } from './timeline.ts';

/** What all the actors of one history share. */
export class Stage {
  readonly timeline = new Timeline();
  readonly cluster = new Cluster();
  readonly repository = new Repository(OLDEST, OLD);
  readonly defaults: ControllerDefaults;
  /** Set when a history is played again to tell its story. */
  readonly tell: ((line: string) => void) | undefined;
  apiserverUp = true;
  gateFiring = false;
  hooksFail = false;
  logLines = 0;
  #state: number;

  constructor({ seed, maxConcurrent }: Scenario, tell?: (line: string) => void) {
    this.#state = seed;
    this.tell = tell;
    this.defaults = {
      max_concurrent: maxConcurrent,
      load_balancer_wait_ms: 0,
      hook_namespaces: [HOOK_NAMESPACE],
      timeouts: { maxBackoff: 30 * MINUTE },
    };
  }

  /** A linear congruential generator, which is plenty for jitter. */
  random = (): number => {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return this.#state / 2 ** 32;
  };

  pick<T>(choices: readonly T[]): T | undefined {
    return choices[Math.floor(this.random() * choices.length)];
  }
}
