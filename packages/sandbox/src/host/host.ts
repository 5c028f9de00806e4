import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { type HostClock, realClock, Timers } from './clock.ts';
import { Disk } from './disk.ts';
import type { HostFault, ReleaseFault } from './faults.ts';
import { type HostReply, json, NO_CONTENT, NO_REPLY, refusal } from './reply.ts';
import type { Repository } from './repository.ts';
import { Settings, type UpdateSettings } from './settings.ts';
import { type Command, type Machine, Updater } from './updater.ts';

/** In milliseconds. */
export const DEFAULT_DURATIONS = {
  /** A refresh, an activate or a deactivate. */
  command: 5,
  /** A prepare. */
  download: 0,
  /** From a commit until the updater sees all of it. */
  apply: 15,
  /** From the reboot request until processes die. */
  shutdown: 0,
  /** The same under `slow-shutdown`. */
  slowShutdown: 30_000,
  /** From then until the host is up again. */
  reboot: 0,
};
export type Durations = typeof DEFAULT_DURATIONS;

export interface HostOptions {
  name: string;
  version: string;
  repository: Repository;
  variant?: string;
  arch?: string;
  /** The seed is 0 unless given here. */
  settings?: Partial<UpdateSettings>;
  durations?: Partial<Durations>;
  clock?: HostClock;
  newBootId?: () => string;
}

/** An action that the host took up, a request to reboot, or a boot. */
export interface HostRecord {
  time: number;
  node: string;
  event: Command | 'settings' | 'reboot' | 'boot';
  /** The running one. */
  version: string;
  bootId: string;
  /** For `reboot`: the version that it will try, if not the running one. */
  into?: string | undefined;
  /** For `reboot`: the host answered with an error and will stay up. */
  refused?: boolean;
}

export interface Boot {
  bootId: string;
  version: string;
  /** What the running release does to the node. */
  fault: ReleaseFault | undefined;
  /** The version that was tried first and did not start. */
  fellBackFrom: string | undefined;
}

interface HostEvents {
  record: [HostRecord];
  /** Every process on the host has died. */
  down: [];
  boot: [Boot];
}

const REBOOT_ERROR = refusal(
  500,
  'Failed to reboot, exit code: 1, stderr: Call to Reboot failed: Connection timed out',
);

/** One Bottlerocket machine as its API shows it. Synchronous, and free of I/O. It is up from the start. */
export class Host extends EventEmitter<HostEvents> {
  readonly name: string;
  readonly variant: string;
  readonly arch: string;
  /** May be changed at any time. */
  readonly durations: Durations;
  readonly disk: Disk;
  readonly settings: Settings;
  readonly #faults = new Set<HostFault>();
  readonly #machine: Machine;
  readonly #newBootId: () => string;
  #updater: Updater;
  #bootId: string;
  #power: 'up' | 'stopping' | 'booting' | 'hung' | 'removed' = 'up';

  constructor(options: HostOptions) {
    super();
    const { clock = realClock, repository } = options;
    this.name = options.name;
    this.variant = options.variant ?? 'aws-k8s-1.30';
    this.arch = options.arch ?? 'x86_64';
    this.durations = { ...DEFAULT_DURATIONS, ...options.durations };
    this.disk = new Disk({ version: options.version });
    this.settings = new Settings(options.settings);
    const { variant, arch, disk, settings } = this;
    this.#machine = {
      variant,
      arch,
      disk,
      settings,
      repository,
      clock,
      timers: new Timers(clock),
      faults: this.#faults,
    };
    this.#updater = new Updater(this.#machine);
    this.#newBootId = options.newBootId ?? randomUUID;
    this.#bootId = this.#newBootId();
  }

  get version(): string {
    return this.disk.running.version;
  }

  get releaseFault(): ReleaseFault | undefined {
    return this.disk.running.fault;
  }

  get bootId(): string {
    return this.#bootId;
  }

  /** As the kubelet reports it. */
  get osImage(): string {
    return `Bottlerocket OS ${this.version} (${this.variant})`;
  }

  /** Processes run, if perhaps not for long. */
  get isUp(): boolean {
    return this.#power === 'up' || this.isStopping;
  }

  /** A reboot is on its way. */
  get isStopping(): boolean {
    return this.#power === 'stopping';
  }

  handle(method: string, url: string, body = ''): HostReply {
    if (!this.isUp) return NO_REPLY;
    const [path, search] = url.split('?', 2);
    const route = `${method} ${path ?? ''}`;
    switch (route) {
      case 'GET /os':
        return json({
          arch: this.arch,
          build_id: '0a1b2c3d',
          pretty_name: this.osImage,
          variant_id: this.variant,
          version_id: this.version,
        });
      case 'GET /updates/status':
        return this.#updater.status();
      case 'POST /actions/refresh-updates':
        return this.#start('refresh');
      case 'POST /actions/prepare-update':
        return this.#start('prepare');
      case 'POST /actions/activate-update':
        return this.#start('activate');
      case 'POST /actions/deactivate-update':
        return this.#start('deactivate');
      case 'POST /actions/reboot':
        return this.#requestReboot();
      default:
        return this.#handleSettings(route, new URLSearchParams(search), body);
    }
  }

  /**
   * Faults add up, and outlast reboots. One ends after `forMs` if that is given; for `slow-shutdown` it is how long a
   * shutdown takes. `none` ends them all, lets a slow shutdown finish, and brings back a host that never returned.
   */
  fault(kind: HostFault, forMs?: number): void {
    if (kind === 'none') {
      for (const fault of [...this.#faults]) this.clearFault(fault);
      return;
    }
    this.#faults.add(kind);
    if (forMs === undefined) return;
    if (kind === 'slow-shutdown') this.durations.slowShutdown = forMs;
    else this.#machine.clock.after(forMs, () => this.clearFault(kind));
  }

  clearFault(kind: HostFault): void {
    if (!this.#faults.delete(kind)) return;
    if (kind === 'slow-shutdown' && this.isStopping) this.#machine.timers.after(0, () => this.powerCycle());
    if (kind === 'never-returns' && this.#power === 'hung') this.#startBooting();
  }

  /** Goes down at once and boots again, as after a panic or a reset. */
  powerCycle(): void {
    if (!this.isUp) return;
    this.#machine.timers.cancelAll();
    this.#startBooting();
    this.emit('down');
  }

  /** The machine is gone for good, with no further event. */
  remove(): void {
    this.#machine.timers.cancelAll();
    this.#power = 'removed';
  }

  #start(command: Command): HostReply {
    const reply = this.#updater.start(command, this.durations[command === 'prepare' ? 'download' : 'command']);
    if (reply === NO_CONTENT) this.#record(command);
    return reply;
  }

  #handleSettings(route: string, query: URLSearchParams, body: string): HostReply {
    const transaction = query.get('tx') ?? 'default';
    const handlers: Record<string, () => HostReply> = {
      'GET /settings': () => this.settings.get(query),
      'PATCH /settings': () => this.settings.patch(transaction, body),
      'DELETE /tx': () => this.settings.discard(transaction),
      'POST /tx/commit_and_apply': () => {
        const reply = this.settings.commit(transaction, this.#machine.timers, this.durations.apply);
        if (reply.status === 200) this.#record('settings');
        return reply;
      },
    };
    const handler = handlers[route];
    if (!handler) return refusal(404, '');
    return this.#faults.has('lockdown') ? refusal(500, 'The data store is locked down') : handler();
  }

  /** Looks at neither the update state nor its lock. */
  #requestReboot(): HostReply {
    const refused = this.#faults.has('reboot-refused');
    if (!refused && !this.isStopping) {
      this.#power = 'stopping';
      const delay = this.durations[this.#faults.has('slow-shutdown') ? 'slowShutdown' : 'shutdown'];
      this.#machine.timers.after(delay, () => this.powerCycle());
    }
    this.#record('reboot', { into: this.disk.armed ? this.disk.other?.version : undefined, refused });
    if (refused || this.#faults.has('reboot-errs')) return REBOOT_ERROR;
    return this.#faults.has('reboot-drops-reply') ? NO_REPLY : NO_CONTENT;
  }

  #startBooting(): void {
    this.#power = 'booting';
    this.#machine.timers.after(this.durations.reboot, () => {
      if (this.#faults.has('never-returns')) this.#power = 'hung';
      else this.#boot();
    });
  }

  #boot(): void {
    const failed = this.disk.boot((image) => image.fault !== 'boot-fails' && !this.#faults.has('boot-fails'));
    this.settings.boot();
    this.#updater = new Updater(this.#machine);
    this.#bootId = this.#newBootId();
    this.#power = 'up';
    this.#record('boot');
    const { bootId, version, releaseFault } = this;
    this.emit('boot', { bootId, version, fault: releaseFault, fellBackFrom: failed?.version });
  }

  #record(event: HostRecord['event'], details: Pick<HostRecord, 'into' | 'refused'> = {}): void {
    const { name: node, version, bootId } = this;
    this.emit('record', { time: this.#machine.clock.now(), node, event, version, bootId, ...details });
  }
}
