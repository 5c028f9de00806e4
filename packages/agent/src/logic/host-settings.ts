import type { HostSettings } from '@brupop/models/host';
import type { Agent } from './agent.ts';
import type { HostRequest, Routine } from './effects.ts';
import { HostError, Interrupted } from './failures.ts';
import { callHost, readHost, refusal, Settings } from './host-api.ts';

export const DEFAULT_SETTINGS: HostSettings = { version_lock: 'latest', ignore_waves: false };

/** The host applies settings in the background, and gives no sign when it is done. */
export const SETTLE_MS = 5000;

const TRANSACTION = 'brupop-agent';
/** Left uncommitted on the host while we override its settings: the way back if shadow and process are both lost. */
const UNDO_TRANSACTION = 'brupop-agent-undo';

/** The one version that the settings allow, if they name one. */
export function lockedVersion({ version_lock: lock }: HostSettings): string | undefined {
  return lock === 'latest' ? undefined : lock.replace(/^v/, '');
}

function* readSettings(agent: Agent): Routine<HostSettings> {
  const { updates } = yield* readHost(agent, '/settings?prefix=updates', Settings);
  return {
    version_lock: updates?.['version-lock'] ?? DEFAULT_SETTINGS.version_lock,
    ignore_waves: updates?.['ignore-waves'] ?? DEFAULT_SETTINGS.ignore_waves,
  };
}

function* demand(agent: Agent, request: HostRequest): Routine {
  const response = yield* callHost(agent, request);
  if (response.status >= 300) throw refusal(request, response);
}

function* discard(agent: Agent, transaction: string): Routine {
  yield* demand(agent, { method: 'DELETE', path: `/tx?tx=${transaction}` });
}

/** Leaves in `transaction` exactly the changes that lead from `from` to `to`. */
function* propose(agent: Agent, transaction: string, from: HostSettings, to: HostSettings): Routine {
  const updates = {
    'version-lock': to.version_lock === from.version_lock ? undefined : to.version_lock,
    'ignore-waves': to.ignore_waves === from.ignore_waves ? undefined : to.ignore_waves,
  };
  yield* discard(agent, transaction);
  yield* demand(agent, { method: 'PATCH', path: `/settings?tx=${transaction}`, body: JSON.stringify({ updates }) });
}

function commitRequest(transaction: string): HostRequest {
  return { method: 'POST', path: `/tx/commit_and_apply?tx=${transaction}` };
}

function* change(agent: Agent, from: HostSettings, to: HostSettings): Routine {
  yield* propose(agent, TRANSACTION, from, to);
  const request = commitRequest(TRANSACTION);
  const response = yield* callHost(agent, request);
  // 422 is the answer to a repeat, after the first answer was lost.
  if (response.status !== 200 && response.status !== 422) throw refusal(request, response);
}

function differ(one: HostSettings, other: HostSettings): boolean {
  return one.version_lock !== other.version_lock || one.ignore_waves !== other.ignore_waves;
}

/** A host in lockdown hides its settings. It can still install what it chooses itself, so that is no failure. */
export function* learnOwnSettings(agent: Agent): Routine {
  if (agent.host.settings_changed) return;
  try {
    agent.host.settings = yield* readSettings(agent);
  } catch (error) {
    if (!(error instanceof HostError)) throw error;
  }
}

/** Changes the host's settings for a while, once the way back is on record. */
export function* overrideSettings(agent: Agent, wanted: Partial<HostSettings>): Routine {
  const { host } = agent;
  if (host.settings_changed) return;
  const own = yield* readSettings(agent);
  host.settings = own;
  const override = { ...own, ...wanted, ...(lockedVersion(own) && { version_lock: own.version_lock }) };
  if (!differ(own, override)) return;

  host.settings_changed = true;
  agent.override = override;
  yield* agent.publish();
  if (!agent.shadow.exists) throw new Interrupted();
  yield* propose(agent, UNDO_TRANSACTION, override, own);
  yield* change(agent, own, override);
  agent.settingsSettleAt = agent.world.now() + SETTLE_MS;
  agent.world.log.info(override, 'changed the host settings for a moment');
}

export function* restoreSettings(agent: Agent): Routine {
  const { host, override } = agent;
  if (!host.settings_changed) return;
  const current = yield* readSettings(agent);
  // A value that we know we did not write is an administrator's, and stays.
  const restored = <Key extends keyof HostSettings>(key: Key): HostSettings[Key] =>
    override && current[key] !== override[key] ? current[key] : host.settings[key];
  const own = { version_lock: restored('version_lock'), ignore_waves: restored('ignore_waves') };
  if (differ(current, own)) {
    yield* change(agent, current, own);
    agent.world.log.info(own, 'restored the host settings');
  }
  yield* discard(agent, UNDO_TRANSACTION);
  agent.settingsSettleAt = agent.world.now() + SETTLE_MS;
  agent.override = undefined;
  host.settings = own;
  host.settings_changed = undefined;
}

/** For a shadow that remembers nothing. Usually there is nothing to undo, and the host says so. */
export function* undoForgottenOverride(agent: Agent): Routine {
  const { status } = yield* callHost(agent, commitRequest(UNDO_TRANSACTION));
  if (status !== 200) return;
  agent.settingsSettleAt = agent.world.now() + SETTLE_MS;
  agent.world.log.info('restored the host settings');
}
