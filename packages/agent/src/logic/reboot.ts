import type { ClaimStage } from '@brupop/models/host';
import { backoffMs } from '@brupop/runtime/backoff';
import type { Agent } from './agent.ts';
import { askHost, type Routine } from './effects.ts';
import { HostError, type OrderError, orderError, OrderFailure, summary } from './failures.ts';
import { restoreSettings } from './host-settings.ts';
import { confirmOffered, type StageOrder } from './stage.ts';
import { arm, disarm } from './updater.ts';

const DISARM_BACKOFF = { firstMs: 250, maxMs: 30_000 };
const FRESH_ANSWER_MS = 30_000;

/** Whether the claim was recorded. A lost answer could be either, so it asks until it knows. */
function* recordClaim(agent: Agent, attempt: string, stage: ClaimStage): Routine<boolean> {
  for (;;) {
    yield* agent.awaitTurn();
    const answer = yield* agent.shadow.claim(attempt, stage);
    if (answer !== 'failed') return answer === 'accepted';
  }
}

/** An answer that a frozen process reads much later may be about a claim that has been released since. */
function* recordRebootRequest(agent: Agent, attempt: string): Routine<boolean> {
  for (;;) {
    const askedAt = agent.world.now();
    if (!(yield* recordClaim(agent, attempt, 'RebootRequested'))) return false;
    if (agent.world.now() - askedAt < FRESH_ANSWER_MS) return true;
  }
}

function versionFor(agent: Agent, attempt: string): string | undefined {
  const { stage } = agent.shadow.orders;
  return stage?.attempt === attempt ? stage.version : agent.host.staged;
}

/** No answer proves anything: a reboot can follow an error, and can take minutes after a success. */
function* sendReboot(agent: Agent, attempt: string): Routine {
  const { world } = agent;
  world.log.info({ attempt, version: agent.host.staged }, 'rebooting');
  const reply = yield* askHost({ method: 'POST', path: '/actions/reboot' });
  agent.reboot = { attempt, at: world.now() };
  if (reply.status !== undefined && reply.status !== 204) {
    world.log.warn({ attempt, error: summary(reply.body) }, 'the host reported an error, but may reboot all the same');
  }
}

function* disarmAtAnyCost(agent: Agent): Routine {
  for (let failures = 1; ; failures++) {
    try {
      yield* disarm(agent);
      return;
    } catch (error) {
      if (!(error instanceof HostError)) throw error;
      agent.failCheck(error.message);
      yield* agent.sleep(backoffMs(failures, DISARM_BACKOFF, agent.world.random));
    }
  }
}

/** Gives up a claim under which no reboot was sent. */
function* backOut(agent: Agent, attempt: string, failure?: OrderError): Routine {
  if (agent.reboot) {
    // One sent for an earlier attempt may still land, so the claim must stay open, and is tried again later.
    agent.reboot = { attempt, at: agent.world.now() };
    return;
  }
  agent.abandoned = attempt;
  agent.host.claiming = undefined;
  yield* disarmAtAnyCost(agent);
  if (failure) {
    // The image may be what is wrong, so the next attempt downloads it again.
    agent.host.staged = undefined;
    agent.failOrder(failure);
  }
  yield* agent.publish();
  if (yield* recordClaim(agent, attempt, 'Released')) agent.world.log.info({ attempt }, 'released the claim');
}

function* activateAndReboot(agent: Agent, attempt: string, version: string | undefined): Routine {
  agent.host.claiming = attempt;
  try {
    yield* arm(agent, version);
  } catch (error) {
    yield* backOut(agent, attempt, orderError(error, attempt, 'ActivateFailed'));
    return;
  }
  if (yield* recordRebootRequest(agent, attempt)) yield* sendReboot(agent, attempt);
  else yield* backOut(agent, attempt);
}

export function* usePermit(agent: Agent, order: StageOrder): Routine {
  const { attempt, version } = order;
  yield* agent.awaitTurn();
  yield* confirmOffered(agent, order);
  yield* restoreSettings(agent);
  if (agent.host.staged !== version) throw new OrderFailure('StageFailed', `${version} is no longer staged`);
  // Or else the agent of the next boot would put back settings that it has no business with.
  if (agent.shadow.orders.stored?.host.settings_changed) yield* agent.publish();
  agent.throwIfUnwanted();
  // If the answer is lost, the stream will show the claim.
  if ((yield* agent.shadow.claim(attempt, 'Claimed')) !== 'accepted') return;
  agent.committed = true;
  if (agent.shadow.orders.claim?.stage !== 'RebootRequested') yield* activateAndReboot(agent, attempt, version);
}

/** Goes on from a claim that stands at Claimed. It is repeated first, as the view of it may be stale. */
export function* resumeClaim(agent: Agent, attempt: string): Routine {
  agent.committed = true;
  const givenUp = agent.abandoned === attempt || agent.host.error?.attempt === attempt;
  if (givenUp || !(yield* recordClaim(agent, attempt, 'Claimed'))) yield* backOut(agent, attempt);
  else if (agent.shadow.orders.claim?.stage !== 'RebootRequested') {
    yield* activateAndReboot(agent, attempt, versionFor(agent, attempt));
  }
}

/** For a reboot that has had its time to land. */
export function* repeatReboot(agent: Agent, attempt: string): Routine {
  agent.reboot = { attempt, at: agent.world.now() };
  if (!(yield* recordRebootRequest(agent, attempt))) return;
  agent.committed = true;
  yield* arm(agent, versionFor(agent, attempt));
  yield* sendReboot(agent, attempt);
}
