import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Host } from '../host/host.ts';
import type { ApiAccess } from './api.ts';
import { AuditLog } from './audit.ts';
import { type Change, GROUP, type Kind, type Violation } from './facts.ts';
import { Judge, type RebootRequest } from './judge.ts';
import { readLedger, readNode, readPod, readPolicy, readShadow } from './read.ts';
import { unfinishedBusiness } from './rules/settled.ts';
import { describeWrite } from './rules/writes.ts';
import { type Source, Watch } from './watch.ts';

const CATCH_UP_MS = 120_000;
const SETTLE_MS = 20_000;

export interface RefereeOptions extends ApiAccess {
  /** The operator's. */
  namespace: string;
  /** Written by kube-apiserver under `auditPolicy`. */
  auditLog: string;
}

function sources(namespace: string): Source<Kind>[] {
  const ledger = `/api/v1/namespaces/${namespace}/configmaps?fieldSelector=metadata.name=brupop-ledger`;
  return [
    { kind: 'node', path: '/api/v1/nodes?', read: readNode },
    { kind: 'pod', path: '/api/v1/pods?', read: readPod },
    { kind: 'shadow', path: `/apis/${GROUP}/v2/namespaces/${namespace}/bottlerocketshadows?`, read: readShadow },
    { kind: 'policy', path: `/apis/${GROUP}/v1/bottlerocketupdatepolicies?`, read: readPolicy },
    { kind: 'ledger', path: ledger, read: readLedger },
  ];
}

/** Watches a run from outside, and says which of the operator's promises it broke. */
export class Referee {
  readonly #judge = new Judge();
  readonly #stopped = new AbortController();
  readonly #watches: Watch<Kind>[];
  readonly #audit: AuditLog;
  readonly #reboots: RebootRequest[] = [];
  readonly #writes: { time: number; text: string }[] = [];
  #auditRead = Promise.resolve();

  private constructor(options: RefereeOptions) {
    this.#audit = new AuditLog(options.auditLog);
    this.#watches = sources(options.namespace).map(
      (source) =>
        new Watch(options, source, {
          change: (change) => this.#judge.change(change as Change),
          gap: (gap) => this.#judge.gap(gap),
        }),
    );
    setMaxListeners(0, this.#stopped.signal);
    for (const watch of this.#watches) void watch.run(this.#stopped.signal);
  }

  /** The CRDs may be installed later. */
  static async start(options: RefereeOptions): Promise<Referee> {
    const referee = new Referee(options);
    try {
      await referee.#catchUp();
    } catch (error) {
      referee.stop();
      throw error;
    }
    return referee;
  }

  /** A test reboots a followed host with `powerCycle`: a reboot through its API counts as the agent's. */
  follow(host: Host): void {
    const { hosts } = this.#judge.world;
    hosts.add(host.name, `${host.variant} ${host.arch}`, host.bootId, host.version);
    host.on('boot', (boot) => hosts.booted(host.name, boot));
    host.on('record', (record) => {
      hosts.recorded(record);
      if (record.event === 'reboot') this.#reboots.push(record);
    });
  }

  /** The promises broken since the last check. It may be called at any moment of a rollout. */
  async check(): Promise<Violation[]> {
    const reboots = this.#reboots.splice(0);
    const revision = await this.#catchUp();
    await this.#readAudit();
    return this.#judge.verdict(revision, reboots);
  }

  /** As `check`, once the operator has had time to lift its marks and explain each node; if it does not, that too. */
  async checkSettled(patienceMs = SETTLE_MS): Promise<Violation[]> {
    const deadline = Date.now() + patienceMs;
    const found: Violation[] = [];
    for (let pause = 50; ; pause *= 1.5) {
      found.push(...(await this.check()));
      const unfinished = [...unfinishedBusiness(this.#judge.world)];
      if (unfinished.length === 0 || Date.now() >= deadline) return [...found, ...unfinished];
      await sleep(Math.min(pause, deadline - Date.now()));
    }
  }

  /** The operator's writes from a time on, Lease renewals and token reviews aside. An idle fleet has none. */
  async writesSince(time: number): Promise<string[]> {
    await this.#readAudit();
    return this.#writes.filter((write) => write.time >= time).map(({ text }) => text);
  }

  stop(): void {
    this.#stopped.abort();
  }

  async #catchUp(): Promise<number> {
    const signal = AbortSignal.timeout(CATCH_UP_MS);
    try {
      return Math.min(...(await Promise.all(this.#watches.map((watch) => watch.catchUp(signal)))));
    } catch (cause) {
      throw new Error('The referee could not catch up with the Kubernetes API.', { cause });
    }
  }

  /** One reader at a time, or a write would count twice. */
  #readAudit(): Promise<void> {
    return (this.#auditRead = this.#auditRead.then(async () => {
      for await (const write of this.#audit.newWrites()) {
        this.#judge.write(write);
        this.#writes.push({ time: write.time, text: describeWrite(write) });
      }
    }));
  }
}
