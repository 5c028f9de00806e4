import type { HostClock, Timers } from './clock.ts';
import type { Disk } from './disk.ts';
import type { HostFault } from './faults.ts';
import { type HostReply, json, NO_CONTENT, refusal } from './reply.ts';
import type { Release, Repository } from './repository.ts';
import type { Settings, UpdateSettings } from './settings.ts';

export type Command = 'refresh' | 'prepare' | 'activate' | 'deactivate';
type UpdateState = 'Idle' | 'Available' | 'Staged' | 'Ready';

interface ImageLabel {
  arch: string;
  version: string;
  variant: string;
}

export interface UpdateStatus {
  update_state: UpdateState;
  available_updates: string[];
  chosen_update: ImageLabel | null;
  active_partition: { image: ImageLabel; next_to_boot: boolean };
  staging_partition: { image: ImageLabel; next_to_boot: boolean } | null;
  most_recent_command: {
    cmd_type: Command;
    cmd_status: 'Success' | 'Failed';
    timestamp: string;
    exit_status: number;
    stderr: string;
  } | null;
}

export interface Machine {
  variant: string;
  arch: string;
  clock: HostClock;
  timers: Timers;
  disk: Disk;
  settings: Settings;
  repository: Repository;
  faults: ReadonlySet<HostFault>;
}

interface Result {
  ok: boolean;
  stderr: string;
}

/** The rest of a command, run when its time is up. */
type Completion = () => Result;

const ALLOWED_IN: Record<Command, readonly UpdateState[]> = {
  refresh: ['Idle', 'Available', 'Staged', 'Ready'],
  prepare: ['Available', 'Staged'],
  activate: ['Staged'],
  deactivate: ['Ready'],
};

const DONE: Result = { ok: true, stderr: '' };

function failed(cause: string): Result {
  return { ok: false, stderr: `${cause}\n` };
}

/** The update state machine of one boot: neither its status nor its lock outlives that. */
export class Updater {
  readonly #machine: Machine;
  #status: UpdateStatus | undefined;
  #working = false;
  #completed = 0;

  constructor(machine: Machine) {
    this.#machine = machine;
  }

  status(): HostReply {
    if (this.#locked) {
      return refusal(423, 'Unable to obtain shared lock for reading update status: Resource temporarily unavailable');
    }
    if (!this.#status) return refusal(404, 'Update status is uninitialized, refresh-updates to initialize it');
    return json(this.#status);
  }

  /** A 204 only means that the command has started. */
  start(command: Command, durationMs: number): HostReply {
    const { faults, timers } = this.#machine;
    if (faults.has('dispatcher-fails')) return refusal(500, 'Update dispatcher failed');
    if (this.#locked) return refusal(423, 'Update lock held');
    const status = (this.#status ??= this.#initialStatus());
    if (!ALLOWED_IN[command].includes(status.update_state)) {
      return refusal(409, 'Update action not allowed according to update state');
    }
    if (command === 'prepare' && !status.chosen_update)
      return refusal(404, 'Previously chosen Update no longer exists');

    this.#working = true;
    const complete = faults.has('updater-dies') ? undefined : this.#begin(command, status);
    timers.after(durationMs, () => {
      this.#working = false;
      if (complete) this.#record(status, command, complete());
    });
    return NO_CONTENT;
  }

  get #locked(): boolean {
    return this.#working || this.#machine.faults.has('lock-held');
  }

  #begin(command: Command, status: UpdateStatus): Completion {
    const config = this.#machine.settings.updaterFile;
    // Every command loads the repository first, even one that only flips a flag on the disk.
    if (!config || this.#machine.faults.has('repo-unreachable')) {
      return () => {
        if (command === 'refresh' && status.update_state === 'Available') status.update_state = 'Idle';
        return failed(
          config ? 'Failed to load the repository: connection timed out' : 'Failed to parse the config file',
        );
      };
    }
    switch (command) {
      case 'refresh':
        return this.#refresh(status, config);
      case 'prepare':
        return this.#prepare(status, config);
      case 'activate':
        return () => this.#activate(status);
      case 'deactivate':
        return () => this.#deactivate(status);
    }
  }

  #refresh(status: UpdateStatus, config: UpdateSettings): Completion {
    const offered = this.#offered(config);
    const chosen = this.#choose(offered, this.#machine.settings.chooserFile);
    return () => {
      status.available_updates = offered.map(({ version }) => version);
      status.chosen_update = chosen ? this.#label(chosen.version) : null;
      if (status.update_state === 'Idle' || status.update_state === 'Available') {
        status.update_state = chosen ? 'Available' : 'Idle';
      }
      return DONE;
    };
  }

  /** Chooses again, yet labels the partition with the choice of the last refresh. */
  #prepare(status: UpdateStatus, config: UpdateSettings): Completion {
    const { disk, faults } = this.#machine;
    const release = this.#choose(this.#offered(config), config);
    if (release) disk.invalidateOther();
    return () => {
      const stderr = release ? `Starting update to ${release.version}\n` : 'No update required\n';
      if (release) {
        if (faults.has('prepare-fails')) return failed(`${stderr}Failed to write the image: Input/output error`);
        if (faults.has('repo-unreachable')) return failed(`${stderr}Failed to download the image: connection reset`);
        disk.write({ version: release.version, fault: release.fault });
      }
      status.update_state = 'Staged';
      status.staging_partition = status.chosen_update && { image: status.chosen_update, next_to_boot: false };
      return { ok: true, stderr };
    };
  }

  #activate(status: UpdateStatus): Result {
    const { disk, faults } = this.#machine;
    if (faults.has('activate-fails')) return failed('Failed to write the partition table: Input/output error');
    if (!disk.activate()) return failed('The inactive partition is not valid for an upgrade');
    return this.#showArmed(status, true);
  }

  #deactivate(status: UpdateStatus): Result {
    this.#machine.disk.deactivate();
    return this.#showArmed(status, false);
  }

  #showArmed(status: UpdateStatus, armed: boolean): Result {
    status.update_state = armed ? 'Ready' : 'Staged';
    status.active_partition.next_to_boot = !armed;
    if (status.staging_partition) status.staging_partition.next_to_boot = armed;
    return DONE;
  }

  #record(status: UpdateStatus, command: Command, { ok, stderr }: Result): void {
    // The clock has only milliseconds, so a counter stands in for the finer digits.
    const fraction = String(++this.#completed % 1e6).padStart(6, '0');
    status.most_recent_command = {
      cmd_type: command,
      cmd_status: ok ? 'Success' : 'Failed',
      timestamp: new Date(this.#machine.clock.now()).toISOString().replace('Z', `${fraction}Z`),
      exit_status: ok ? 0 : 1,
      stderr,
    };
  }

  #offered(config: UpdateSettings): Release[] {
    const { repository, variant, arch } = this.#machine;
    return repository.offeredTo({ variant, arch, seed: config.seed, ignoreWaves: config['ignore-waves'] });
  }

  #choose(offered: readonly Release[], config: UpdateSettings): Release | undefined {
    const { repository, disk } = this.#machine;
    return repository.choose(offered, disk.running.version, config['version-lock']);
  }

  #label(version: string): ImageLabel {
    return { arch: this.#machine.arch, version, variant: this.#machine.variant };
  }

  #initialStatus(): UpdateStatus {
    return {
      update_state: 'Idle',
      available_updates: [],
      chosen_update: null,
      active_partition: { image: this.#label(this.#machine.disk.running.version), next_to_boot: true },
      staging_partition: null,
      most_recent_command: null,
    };
  }
}
