import { MAX_OFFERED_VERSIONS } from '@brupop/models/host';
import { Version } from '@brupop/models/primitives';
import { jittered } from '@brupop/runtime/backoff';
import type { Agent } from './agent.ts';
import type { Routine } from './effects.ts';
import type { UpdateStatus } from './host-api.ts';
import { learnOwnSettings } from './host-settings.ts';
import { awaitStatus, MAX_TRIES, runCommand } from './updater.ts';

const RETRY_MS = 250;
/** Prompts follow from what other agents report, so one that lies must not be able to cause a storm. */
const PROMPT_GAP_MS = 10_000;

function isVersion(text: string | undefined): text is string {
  return Version.safeParse(text).success;
}

function recordOffer(agent: Agent, status: UpdateStatus): void {
  const { facts, host, world } = agent;
  const chosen = status.chosen_update?.version;
  const target = isVersion(chosen) ? chosen : facts.current_version;
  if (target !== facts.target_version && target !== facts.current_version) {
    world.log.info({ version: target }, 'the host is offered an update');
  }
  facts.target_version = target;
  host.offered = status.available_updates.filter(isVersion).slice(0, MAX_OFFERED_VERSIONS);
  host.check_error = undefined;
  agent.checkFailures.succeeded();
  agent.nextCheckAt = world.now() + jittered(world.checkIntervalMs, world.random);
}

/** Has the host look at its repository. A failed refresh leaves the old lists in the status, so it throws. */
export function* refresh(agent: Agent, tries = MAX_TRIES): Routine<UpdateStatus> {
  for (let failures = 0; ;) {
    yield* awaitStatus(agent);
    // What the host says under our temporary settings is not its own view.
    const ownView = agent.world.now() >= agent.settingsSettleAt && !agent.host.settings_changed;
    const outcome = yield* runCommand(agent, 'refresh');
    if (outcome.kind === 'succeeded') {
      if (ownView) recordOffer(agent, outcome.status);
      return outcome.status;
    }
    if (outcome.kind === 'contended') continue;
    if (++failures >= tries) throw outcome.error;
    yield* agent.sleep(RETRY_MS);
  }
}

function newPrompt(agent: Agent): string | undefined {
  const { check: text } = agent.shadow.orders;
  return text === agent.prompt?.text ? undefined : text;
}

export function checkDueAt(agent: Agent): number {
  const promptedAt = newPrompt(agent) === undefined ? Infinity : (agent.prompt?.at ?? -Infinity) + PROMPT_GAP_MS;
  return Math.max(Math.min(agent.nextCheckAt, promptedAt), agent.settingsSettleAt);
}

export function* check(agent: Agent): Routine {
  const text = newPrompt(agent);
  if (text !== undefined) agent.prompt = { text, at: agent.world.now() };
  yield* learnOwnSettings(agent);
  yield* refresh(agent, 1);
}
