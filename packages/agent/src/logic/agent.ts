import type { HostFacts, HostSettings } from '@brupop/models/host';
import { FailureLog } from '@brupop/runtime/failure-log';
import { type Routine, wait, type World } from './effects.ts';
import { Interrupted, type OrderError, summary } from './failures.ts';
import { type Facts, ShadowLink } from './shadow-link.ts';

/** Times, ports and request IDs differ between two tellings of the same error. */
function gist(text: string | undefined): string | undefined {
  return text?.replace(/\w*\d\w*/g, '#');
}

/** What one agent process knows, and its ways of waiting. */
export class Agent {
  readonly world: World;
  readonly shadow: ShadowLink;
  readonly facts: Facts;
  readonly hostOutage: FailureLog;
  readonly checkFailures: FailureLog;

  /** The shadow has been read back and reported to, so `facts` may be published. */
  resumed = false;
  nextCheckAt = 0;
  /** The last prompt to check that was followed, and when. */
  prompt?: { text: string; at: number };
  /** The timestamp of the host's most recent command, as last read. */
  lastCommand?: string;
  /** The temporary host settings, if this process wrote them. */
  override?: HostSettings;
  /** Until then the updater may still be using the settings from before our last change. */
  settingsSettleAt = 0;
  /** A reboot may have been sent in this boot, at the latest at this time. */
  reboot?: { attempt: string; at: number };
  /** The attempt that this process backed out of without sending a reboot. */
  abandoned?: string;

  /** Whether the task under way is still called for. */
  wanted: () => boolean = () => true;
  /** A claim is open, and would stay so if the task were cut short. */
  committed = false;

  constructor(world: World, facts: Facts) {
    this.world = world;
    this.facts = facts;
    this.shadow = new ShadowLink(world);
    this.hostOutage = new FailureLog(world.log, 'reaching the host API');
    this.checkFailures = new FailureLog(world.log, 'checking for updates');
  }

  get host(): HostFacts {
    return this.facts.host;
  }

  get reportDue(): boolean {
    return this.resumed && this.shadow.exists && !this.shadow.holds(this.facts);
  }

  failCheck(message: string): void {
    const text = summary(message);
    if (gist(text) !== gist(this.host.check_error)) this.host.check_error = text;
    this.checkFailures.failed(this.host.check_error);
  }

  failOrder(error: OrderError): void {
    this.host.error = error;
    this.world.log.warn({ attempt: error.attempt, cause: error.cause, error: error.message }, 'order failed');
  }

  throwIfUnwanted(): void {
    if (!this.committed && (this.world.stopping() || !this.wanted())) throw new Interrupted();
  }

  /** Waits for at most `ms`, keeping the shadow up to date. */
  *idle(ms: number): Routine {
    const backoff = this.reportDue ? this.shadow.retryAt - this.world.now() : Infinity;
    if (backoff <= 0) yield* this.shadow.report(this.facts);
    else yield* wait(Math.min(ms, backoff));
  }

  *sleep(ms: number): Routine {
    const until = this.world.now() + ms;
    while (this.world.now() < until) {
      this.throwIfUnwanted();
      yield* this.idle(until - this.world.now());
    }
  }

  /** Returns once the facts are stored, or there is no shadow to store them in. */
  *publish(): Routine {
    while (this.reportDue) {
      this.throwIfUnwanted();
      yield* this.idle(Infinity);
    }
  }

  /** Waits out the back-off after a write that was refused or failed. */
  *awaitTurn(): Routine {
    while (this.world.now() < this.shadow.retryAt) {
      this.throwIfUnwanted();
      yield* wait(this.shadow.retryAt - this.world.now());
    }
  }
}
