import { Version } from '@brupop/models/primitives';
import type { Agent } from './agent.ts';
import { askHost, type HostRequest, type Routine, wait } from './effects.ts';
import { HostError } from './failures.ts';
import { callHost, parseResponse, refusal, UpdateStatus } from './host-api.ts';
import { SETTLE_MS } from './host-settings.ts';

/** The host's update commands. Each runs in the background under one lock, and only the last result is kept. */
const COMMANDS = {
  refresh: { path: '/actions/refresh-updates', patienceMs: 30_000 },
  prepare: { path: '/actions/prepare-update', patienceMs: 15 * 60_000 },
  activate: { path: '/actions/activate-update', patienceMs: 30_000 },
  deactivate: { path: '/actions/deactivate-update', patienceMs: 30_000 },
};
type Command = keyof typeof COMMANDS;

/** How often a step is tried whose result keeps going missing. */
export const MAX_TRIES = 3;

const READ_STATUS: HostRequest = { method: 'GET', path: '/updates/status' };
const UNINITIALISED: UpdateStatus = { update_state: 'Idle', available_updates: [] };

/** A wait shorter than this is not worth a report. */
const MOMENT_MS = 1000;
const POLL = { firstMs: 2, maxMs: 2000 };

/** The host labels the partition with what it chose earlier; only the updater's own words say what it wrote. */
function confirmedVersion({
  most_recent_command: command,
  staging_partition: partition,
}: UpdateStatus): string | undefined {
  const written = /Starting update to v?(\S+)/.exec(command?.stderr ?? '')?.[1];
  const agreed = command?.cmd_status === 'Success' && written === partition?.image.version;
  return agreed ? Version.safeParse(written).data : undefined;
}

function observe(agent: Agent, status: UpdateStatus): void {
  const { host } = agent;
  const { update_state: state, staging_partition: partition, most_recent_command: command } = status;
  if (command?.cmd_type === 'prepare' && command.timestamp !== agent.lastCommand)
    host.staged = confirmedVersion(status);
  if (host.staged !== partition?.image.version || (state !== 'Staged' && state !== 'Ready')) host.staged = undefined;
  host.armed = state === 'Ready' || partition?.next_to_boot === true || undefined;
  host.busy = undefined;
  agent.lastCommand = command?.timestamp;
}

/** Brings `staged`, `armed` and `busy` up to date, unless a command is running. */
export function* peekStatus(agent: Agent): Routine<UpdateStatus | undefined> {
  const response = yield* callHost(agent, READ_STATUS);
  if (response.status === 423) return undefined;
  // The status does not survive a reboot.
  const status = response.status === 404 ? UNINITIALISED : parseResponse(UpdateStatus, READ_STATUS, response);
  observe(agent, status);
  return status;
}

/** Waits for the lock. After `patienceMs` it is taken to be somebody else's. */
export function* awaitStatus(agent: Agent, patienceMs = MOMENT_MS): Routine<UpdateStatus> {
  const { world } = agent;
  const since = world.now();
  for (;;) {
    const status = yield* peekStatus(agent);
    if (status) return status;
    const waited = world.now() - since;
    if (waited >= patienceMs) agent.host.busy = true;
    // The host cannot cancel a command, so there is no use in leaving one of ours for another order.
    if (agent.host.busy || world.stopping()) agent.throwIfUnwanted();
    const delay = Math.min(POLL.maxMs, Math.max(POLL.firstMs, waited / 4));
    yield* waited < MOMENT_MS ? wait(delay) : agent.idle(delay);
  }
}

export type Outcome =
  | { kind: 'succeeded'; status: UpdateStatus }
  | { kind: 'failed'; error: HostError }
  /** Another client or a change of settings got in the way, which is never a failure. */
  | { kind: 'contended' }
  /** It left no result, or was not allowed in a state that has changed since we looked. */
  | { kind: 'lost'; error: HostError };

/** Sends one command and waits for its end. The status must have been read just before. */
export function* runCommand(agent: Agent, command: Command): Routine<Outcome> {
  const { path, patienceMs } = COMMANDS[command];
  const request: HostRequest = { method: 'POST', path };
  const before = agent.lastCommand;
  const unsettledMs = agent.settingsSettleAt - agent.world.now();
  // Any report made before the status can be read again has to allow for it.
  if (command === 'activate') agent.host.armed = true;
  const reply = yield* askHost(request);
  if (reply.status === 423) {
    yield* wait(POLL.firstMs * 10);
    yield* awaitStatus(agent);
    agent.throwIfUnwanted();
    return { kind: 'contended' };
  }

  const status = yield* awaitStatus(agent, patienceMs);
  if (reply.status !== undefined && reply.status !== 204) return { kind: 'lost', error: refusal(request, reply) };
  const result = status.most_recent_command;
  if (!result || result.timestamp === before) {
    return { kind: 'lost', error: new HostError(`the host's ${command} ended without a result`) };
  }
  if (result.cmd_type !== command) return { kind: 'contended' };
  if (result.cmd_status === 'Success') return { kind: 'succeeded', status };
  if (unsettledMs > 0) {
    // While settings are being applied, the updater may read a half-written file.
    yield* agent.sleep(Math.max(POLL.firstMs * 10, SETTLE_MS - unsettledMs));
    yield* awaitStatus(agent);
    return { kind: 'contended' };
  }
  const said = result.stderr?.trim() ?? '';
  const detail = said === '' ? `exit status ${result.exit_status ?? 'unknown'}` : said;
  return { kind: 'failed', error: new HostError(`${command} failed: ${detail}`) };
}

/** Runs `command` until `done`, going by the host's state, since the command's own result may be overwritten. */
function* reach(agent: Agent, command: Command, done: () => boolean): Routine {
  yield* awaitStatus(agent);
  for (let lost = 0; !done();) {
    const outcome = yield* runCommand(agent, command);
    if (done() || outcome.kind === 'contended') continue;
    if (outcome.kind === 'failed') throw outcome.error;
    if (++lost < MAX_TRIES) continue;
    throw outcome.kind === 'lost' ? outcome.error : new HostError(`${command} had no effect`);
  }
}

/** Makes `version` the one that the next boot starts. */
export function* arm(agent: Agent, version: string | undefined): Routine {
  const { host } = agent;
  const stillStaged = (): boolean => version !== undefined && host.staged === version;
  yield* reach(agent, 'activate', () => !stillStaged() || host.armed === true);
  if (!stillStaged()) throw new HostError('the staged image has been replaced or damaged');
}

export function* disarm(agent: Agent): Routine {
  yield* reach(agent, 'deactivate', () => !agent.host.armed);
}
