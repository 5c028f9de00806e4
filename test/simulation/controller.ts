import type { EvictionAnswer, Fleet, GateAnswer, PodView } from '@brupop/controller/fleet/fleet';
import { answerOf } from '@brupop/controller/plan/eviction-answer';
import { gateKey } from '@brupop/controller/plan/gates';
import { mayFreeSlot } from '@brupop/controller/plan/ledger/slots';
import { mayPermit } from '@brupop/controller/plan/permit';
import { plan } from '@brupop/controller/plan/plan';
import type { Action, LedgerWrite, Plan, Step } from '@brupop/controller/plan/types';
import { nodeNameOf } from '@brupop/models/names';
import type { Shadow } from '@brupop/models/shadow';
import { backoffMs } from '@brupop/runtime/backoff';
import type { Mishap } from './agent-process.ts';
import { type Kind, LEDGER } from './cluster.ts';
import type { Stage } from './stage.ts';
import { View } from './view.ts';
import { write, writeLedger } from './writes.ts';

interface Request {
  name: string;
  run: () => boolean;
  /** The reply, or the read that follows a conflict, brings this object's cache up to date. */
  object?: [Kind, string];
}

function objectOf(node: string, action: Action): Request['object'] {
  if (action.kind === 'runHook') return ['job', `${action.run.source.namespace}/${action.run.job}`];
  return action.kind === 'record' ? undefined : [action.kind === 'patchNode' ? 'node' : 'shadow', node];
}

/** Yields each request, to be made a moment later, and is told whether it succeeded. */
type Work = Generator<Request, boolean, boolean>;

export const LEASE_MS = 15_000;
const DEPOSED_MS = 50;
const POLICY_STATUS_EVERY_MS = 60_000;
const RETRY = { firstMs: 50, maxMs: 2 * 60_000 };
const NO_JOB_ERRORS = new Map<string, string>();

/** One leader: the real planner, on caches that may be stale, with its requests interleaved at random. */
export class Controller {
  readonly view: View;
  /** Strikes the request after `skip` others. */
  mishap: (Mishap & { skip: number }) | undefined;
  readonly #stage: Stage;
  readonly #evict: (pod: PodView) => boolean;
  readonly #onLoss: () => void;
  readonly #upSince: number;
  readonly #evictions = new Map<string, EvictionAnswer>();
  readonly #gates = new Map<string, GateAnswer>();
  /** Nodes, or the ledger, with requests under way or a back-off running. */
  readonly #busy = new Set<string>();
  readonly #failures = new Map<string, number>();
  #planDue = false;
  #alarm: { at: number; cancel: () => void } | undefined;
  #publishAt = 0;
  #frozenUntil = 0;
  #diesAt = Infinity;

  /** `onLoss` is called when it stops renewing its lease. */
  constructor(stage: Stage, evict: (pod: PodView) => boolean, onLoss: () => void) {
    this.#stage = stage;
    this.#evict = evict;
    this.#onLoss = onLoss;
    this.#upSince = stage.timeline.now();
    this.view = new View(stage, () => this.#wake());
    this.#wake();
  }

  #after(ms: number, callback: () => void): () => void {
    const { timeline } = this.#stage;
    return timeline.after(ms, () => {
      const frozenMs = this.#frozenUntil - timeline.now();
      if (timeline.now() >= this.#diesAt) this.view.close();
      else if (frozenMs > 0) this.#after(frozenMs, callback);
      else callback();
    });
  }

  #wake(): void {
    if (this.#planDue) return;
    this.#planDue = true;
    this.#after(1 + this.#stage.random() * 8, () => this.#plan());
  }

  #plan(): void {
    this.#planDue = false;
    const now = this.#stage.timeline.now();
    const operator = { upSince: this.#upSince };
    const fleet = this.view.fleet({
      evictions: this.#evictions,
      gates: this.#gates,
      jobErrors: NO_JOB_ERRORS,
      operator,
    });
    const decided = plan(fleet, this.view.policies, now);
    const { steps, ledger, gates, wakeAt } = decided;

    this.#publish(decided, now);
    if (ledger) this.#begin(LEDGER, this.#writeLedger(ledger));
    for (const step of steps) this.#begin(step.node, this.#takeStep(fleet, step));
    for (const gate of gates) {
      this.#gates.set(gateKey(gate), { askedAt: now, state: this.#stage.gateFiring ? 'firing' : 'open', detail: '' });
      this.#wake();
    }
    if (wakeAt === this.#alarm?.at) return;
    this.#alarm?.cancel();
    this.#alarm =
      wakeAt === undefined ? undefined : { at: wakeAt, cancel: this.#after(wakeAt - now, () => this.#wake()) };
  }

  /** Seldom, since nothing is decided by a policy's status. It is written to show that it comes to rest. */
  #publish(decided: Plan, now: number): void {
    if (now < this.#publishAt) return;
    this.#publishAt = now + POLICY_STATUS_EVERY_MS;
    for (const { name, status, changed } of decided.policies) {
      if (changed) this.#stage.cluster.update('policy', name, { status }, 'controller');
    }
  }

  #confirm({ metadata: { name, resourceVersion } }: Shadow): Request {
    return {
      name: 'read',
      run: () => this.view.reread('shadow', nodeNameOf(name))?.metadata.resourceVersion === resourceVersion,
    };
  }

  *#writeLedger(change: LedgerWrite): Work {
    const mayFree = ({ name, uid, vanished }: LedgerWrite['freed'][number]) => {
      const node = this.view.reread('node', name);
      return node?.uid === uid ? !vanished && mayFreeSlot(node) : vanished;
    };
    if (change.freed.length > 0 && !(yield { name: 'read', run: () => change.freed.every(mayFree) })) return false;
    for (const shadow of change.adopted) {
      if (!(yield this.#confirm(shadow))) return false;
    }
    return yield { name: 'ledger', run: () => writeLedger(this.#stage, change), object: ['ledger', LEDGER] };
  }

  *#takeStep(fleet: Fleet, { node, actions }: Step): Work {
    for (const action of actions) {
      if (!(yield* this.#act(fleet, node, action))) return false;
    }
    return true;
  }

  *#act(fleet: Fleet, name: string, action: Action): Work {
    const { cluster, timeline, random } = this.#stage;
    if (action.kind === 'evict') {
      for (const eviction of action.evictions) {
        const { pod } = eviction;
        const run = () => {
          const reply = { result: this.#evict(pod) ? 'accepted' : 'budget', message: '' } as const;
          const previous = this.#evictions.get(pod.uid);
          this.#evictions.set(pod.uid, answerOf(eviction, action.attempt, reply, previous, timeline.now(), random()));
          return true;
        };
        yield { name: 'evict', run };
      }
      return true;
    }
    if (action.kind === 'patchNode' && action.ifShadow && !(yield this.#confirm(action.ifShadow))) return false;
    if (action.kind === 'permit') {
      const run = () => {
        const [node, ledger] = [this.view.reread('node', name), this.view.reread('ledger', LEDGER)!];
        const pods = cluster.pods((pod) => pod.node === name);
        for (const { uid } of pods) this.view.reread('pod', uid);
        const reads = node && { node, pods, ledger };
        return reads !== undefined && mayPermit(fleet, action.spec.attempt!, reads, timeline.now());
      };
      if (!(yield { name: 'read', run })) return false;
    }
    return yield { name: action.kind, run: () => write(this.#stage, name, action), object: objectOf(name, action) };
  }

  #begin(key: string, work: Work): void {
    if (this.#busy.has(key)) return;
    this.#busy.add(key);
    this.#continue(key, work, true);
  }

  #continue(key: string, work: Work, result: boolean): void {
    const { random } = this.#stage;
    const next = work.next(result);
    if (!next.done) {
      this.#after(random() * 3, () => this.#request(next.value, (succeeded) => this.#continue(key, work, succeeded)));
      return;
    }
    const failures = next.value ? 0 : (this.#failures.get(key) ?? 0) + 1;
    this.#failures.set(key, failures);
    const release = () => {
      this.#busy.delete(key);
      this.#wake();
    };
    if (next.value) release();
    else this.#after(backoffMs(failures, RETRY, random), release);
  }

  #request({ name, run, object }: Request, then: (succeeded: boolean) => void): void {
    const { mishap } = this;
    if (!mishap || mishap.skip-- > 0) {
      const succeeded = run();
      if (object) this.view.reread(...object);
      then(succeeded);
      return;
    }
    this.mishap = undefined;
    const { timeline, tell } = this.#stage;
    const { kind, ms } = mishap;
    tell?.(`controller: ${kind} ${name}`);

    const result = (kind === 'crash-after' || kind === 'lose-reply' || kind === 'freeze-after') && run();
    if (kind === 'land-late') timeline.after(ms, run);
    if (kind === 'crash-before' || kind === 'crash-after') {
      this.#lose(0);
      return;
    }
    if (kind !== 'freeze-before' && kind !== 'freeze-after') {
      then(false);
      return;
    }
    this.#freeze(ms);
    this.#after(0, () => then(kind === 'freeze-before' ? run() : result));
  }

  /** Past its lease it is deposed, but on waking it acts for a moment, on what it knew, before it finds that out. */
  #freeze(ms: number): void {
    this.#frozenUntil = this.#stage.timeline.now() + ms;
    if (ms < LEASE_MS) return;
    this.view.close();
    this.#lose(ms + DEPOSED_MS);
  }

  #lose(afterMs: number): void {
    if (this.#diesAt === Infinity) this.#onLoss();
    this.#diesAt = Math.min(this.#diesAt, this.#stage.timeline.now() + afterMs);
  }
}
