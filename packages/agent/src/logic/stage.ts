import type { HostSettings } from '@brupop/models/host';
import type { Orders } from '@brupop/models/protocol';
import type { Agent } from './agent.ts';
import { refresh } from './check.ts';
import type { Routine } from './effects.ts';
import { HostError, OrderFailure } from './failures.ts';
import type { UpdateStatus } from './host-api.ts';
import { learnOwnSettings, lockedVersion, overrideSettings, SETTLE_MS } from './host-settings.ts';
import { awaitStatus, disarm, MAX_TRIES, runCommand } from './updater.ts';

export type StageOrder = NonNullable<Orders['stage']>;

const APPLY_DEADLINE_MS = 2 * SETTLE_MS;
const FIRST_APPLY_POLL_MS = 20;
/** Twice the time after which systemd forces a reboot that hangs. */
const REBOOT_CAN_LAND_MS = 60 * 60_000;

function notOffered(version: string): OrderFailure {
  return new OrderFailure('NotOffered', `the host is not offered ${version}`);
}

function* requireUnlocked(agent: Agent, version: string): Routine {
  yield* learnOwnSettings(agent);
  const locked = lockedVersion(agent.host.settings);
  if (locked !== undefined && locked !== version) {
    throw new OrderFailure('NotOffered', `the host's own version-lock is ${locked}`);
  }
}

/** Overrides settings, and refreshes until the updater shows that it has taken them up. */
function* refreshWith(
  agent: Agent,
  settings: Partial<HostSettings>,
  applied: (status: UpdateStatus) => boolean,
): Routine<UpdateStatus> {
  yield* overrideSettings(agent, settings);
  const since = agent.world.now();
  for (;;) {
    const waited = agent.world.now() - since;
    const status = yield* refresh(agent);
    if (applied(status) || waited >= APPLY_DEADLINE_MS) return status;
    yield* agent.sleep(Math.max(FIRST_APPLY_POLL_MS, waited / 2));
  }
}

/** Throws unless the repository still lists the version for this host. It may leave the settings overridden. */
export function* confirmOffered(agent: Agent, { version, ignore_waves }: StageOrder): Routine {
  const listed = (status: UpdateStatus): boolean => status.available_updates.includes(version);
  yield* requireUnlocked(agent, version);
  if (listed(yield* refresh(agent))) return;
  const wavesMayHideIt = ignore_waves && !agent.host.settings.ignore_waves;
  if (!wavesMayHideIt || !listed(yield* refreshWith(agent, { ignore_waves }, listed))) throw notOffered(version);
}

/** The updater takes no version, so the host has to be brought to choose the right one by itself. */
function* steer(agent: Agent, { version, ignore_waves }: StageOrder): Routine {
  const chosen = (status: UpdateStatus): boolean => status.chosen_update?.version === version;
  // Just after a restore the host may still name the pinned version, and then download another.
  if (!agent.host.settings_changed) yield* agent.sleep(agent.settingsSettleAt - agent.world.now());
  const own = yield* refresh(agent);
  if (chosen(own)) return;
  const wavesMayHideIt = ignore_waves && !agent.host.settings.ignore_waves;
  if (!own.available_updates.includes(version) && !wavesMayHideIt) throw notOffered(version);

  const settings = { version_lock: `v${version}`, ...(ignore_waves && { ignore_waves }) };
  const steered = yield* refreshWith(agent, settings, chosen);
  if (chosen(steered)) return;
  if (!steered.available_updates.includes(version)) throw notOffered(version);
  throw new HostError(`the host does not choose ${version}, even when locked to it`);
}

export function isStaged(agent: Agent, { version }: StageOrder): boolean {
  return agent.host.staged === version && (!agent.host.armed || agent.reboot !== undefined);
}

/** A new order shows that the attempt behind a reboot request was released. Throws while that request can still land. */
function forgetOldReboot(agent: Agent): void {
  if (!agent.reboot) return;
  if (agent.world.now() < agent.reboot.at + REBOOT_CAN_LAND_MS) {
    throw new HostError('an earlier reboot request may still land; wait an hour, or reboot the host');
  }
  agent.abandoned = agent.reboot.attempt;
  agent.reboot = agent.host.claiming = undefined;
}

/** Has the version written to the other partition, but not activated. It may leave the settings overridden. */
export function* stage(agent: Agent, order: StageOrder): Routine {
  const { host, world } = agent;
  const { attempt, version } = order;
  yield* awaitStatus(agent);
  for (let tries = 0; !isStaged(agent, order);) {
    agent.throwIfUnwanted();
    yield* requireUnlocked(agent, version);
    if (host.armed) {
      forgetOldReboot(agent);
      world.log.info({ attempt }, 'deactivating an image that no claim covers');
      yield* disarm(agent);
      continue;
    }

    yield* steer(agent, order);
    // A prepare destroys the old image first.
    host.staged = undefined;
    yield* agent.publish();
    agent.throwIfUnwanted();
    world.log.info({ attempt, version }, 'staging');
    const outcome = yield* runCommand(agent, 'prepare');
    if (outcome.kind === 'failed') throw outcome.error;
    if (outcome.kind === 'contended' || isStaged(agent, order) || ++tries < MAX_TRIES) continue;
    if (outcome.kind === 'lost') throw outcome.error;
    throw new HostError(`prepare did not write ${version}: ${outcome.status.most_recent_command?.stderr ?? ''}`);
  }
  host.error = undefined;
  world.log.info({ attempt, version }, 'staged');
}
