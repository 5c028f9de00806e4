import type { HostFacts } from '@brupop/models/host';
import { AGENT_PROTOCOL, type Orders } from '@brupop/models/protocol';
import { FatalError } from '@brupop/runtime/program';
import type { Agent } from './agent.ts';
import { type Routine, wait } from './effects.ts';
import { HostError, summary } from './failures.ts';
import { Os, readHost } from './host-api.ts';
import { DEFAULT_SETTINGS, learnOwnSettings, lockedVersion, undoForgottenOverride } from './host-settings.ts';
import type { Facts } from './shadow-link.ts';
import { peekStatus } from './updater.ts';

export function blankFacts(bootId: string): Facts {
  const host = { protocol: AGENT_PROTOCOL, boot_id: bootId, variant: '', arch: '', settings: DEFAULT_SETTINGS };
  return { current_version: '', target_version: '', host };
}

/** Stands in for the host's choice until the first refresh after an update. */
function likelyTarget(running: string, { offered = [], settings }: HostFacts): string {
  const wanted = lockedVersion(settings) ?? (offered.includes(running) ? offered[0] : undefined);
  return wanted !== undefined && offered.includes(wanted) ? wanted : running;
}

function* identify(agent: Agent): Routine {
  try {
    const os = yield* readHost(agent, '/os', Os);
    agent.facts.current_version = os.version_id;
    agent.host.variant = os.variant_id;
    agent.host.arch = os.arch;
  } catch (error) {
    throw error instanceof HostError ? new FatalError(summary(error.message)) : error;
  }
}

/** Whether the host's status could be read. */
function* lookAtHost(agent: Agent): Routine<boolean> {
  try {
    return (yield* peekStatus(agent)) !== undefined;
  } catch (error) {
    if (!(error instanceof HostError)) throw error;
    agent.failCheck(error.message);
    return false;
  }
}

/** Rebuilds the facts from the last report and the host. */
function* recall(agent: Agent, { stored, claim }: Orders): Routine {
  const { facts, host, world } = agent;
  const thisBoot = stored?.host.boot_id === world.bootId ? stored.host : undefined;
  const ownClaim = claim?.boot_id === world.bootId ? claim : undefined;
  const openClaim = ownClaim?.stage === 'Released' ? undefined : ownClaim;
  // Reported, but with no claim to show for it: the shadow was lost, and with it the record of how far things got.
  const lostClaim = thisBoot?.claiming === ownClaim?.attempt ? undefined : thisBoot?.claiming;
  agent.reboot = lostClaim === undefined ? undefined : { attempt: lostClaim, at: world.now() };
  agent.lastCommand = undefined;

  host.offered = stored?.host.offered;
  host.settings = stored?.host.settings ?? DEFAULT_SETTINGS;
  host.settings_changed = stored?.host.settings_changed;
  host.error = stored?.host.error;
  host.check_error = thisBoot?.check_error;
  host.staged = thisBoot?.staged;
  host.busy = thisBoot?.busy;
  host.claiming = openClaim?.attempt ?? lostClaim;

  if (!stored) yield* undoForgottenOverride(agent);
  yield* learnOwnSettings(agent);
  if (!(yield* lookAtHost(agent))) host.armed = !stored || openClaim !== undefined || thisBoot?.armed;
  const sameVersion = stored?.current_version === facts.current_version;
  facts.target_version = sameVersion ? stored.target_version : likelyTarget(facts.current_version, host);
}

/** Waits for a shadow, takes up where the last process left off, and makes the first report. */
export function* resume(agent: Agent): Routine {
  const { shadow, facts, world } = agent;
  yield* identify(agent);
  world.log.info({ version: facts.current_version, boot: world.bootId }, 'started');
  while (!agent.resumed) {
    agent.throwIfUnwanted();
    const { orders } = shadow;
    if (orders.shadow_uid === undefined) {
      yield* wait(Infinity);
      continue;
    }
    yield* recall(agent, orders);
    agent.resumed = yield* shadow.reportFirst(facts, orders);
    if (!agent.resumed) yield* agent.awaitTurn();
  }
}
