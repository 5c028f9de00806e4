import { backoffMs } from '@brupop/runtime/backoff';
import { Agent } from './agent.ts';
import { check, checkDueAt } from './check.ts';
import type { Routine, World } from './effects.ts';
import { HostError, Interrupted, type OrderError, orderError } from './failures.ts';
import { restoreSettings } from './host-settings.ts';
import { repeatReboot, resumeClaim, usePermit } from './reboot.ts';
import { blankFacts, resume } from './resume.ts';
import { isStaged, stage, type StageOrder } from './stage.ts';

const FIRST_RECHECK_MS = 2000;

/** The order to stage, unless it has failed, or is left over from before a reboot. */
function liveOrder(agent: Agent): StageOrder | undefined {
  const { stage: order, permit, claim } = agent.shadow.orders;
  if (!order || order.version === agent.facts.current_version) return undefined;
  const { attempt } = order;
  const spent = attempt === claim?.attempt || attempt === agent.abandoned || attempt === agent.reboot?.attempt;
  const otherBoot = attempt === permit?.attempt && permit.boot_id !== agent.world.bootId;
  return spent || otherBoot || attempt === agent.host.error?.attempt ? undefined : order;
}

function* obey(agent: Agent, attempt: string, step: OrderError['cause'], work: Routine): Routine {
  try {
    yield* work;
  } catch (error) {
    // Either way the host is worth another look: the facts may be what misled the controller.
    agent.nextCheckAt = 0;
    agent.failOrder(orderError(error, attempt, step));
  }
}

/** A failure here is the host's, not an order's. It shows as `check_error`, and is tried again. */
function* tend(agent: Agent, work: Routine): Routine {
  try {
    yield* work;
  } catch (error) {
    if (!(error instanceof HostError)) throw error;
    agent.failCheck(error.message);
    const { world } = agent;
    const backoff = { firstMs: FIRST_RECHECK_MS, maxMs: world.checkIntervalMs };
    const delay = backoffMs(agent.checkFailures.failures, backoff, world.random);
    agent.nextCheckAt = world.now() + delay;
    // Nothing else may happen before the settings are back.
    if (agent.host.settings_changed) yield* agent.sleep(delay);
  }
}

/** Picks what to do from the present state alone. It must not yield, or it could miss orders that arrive meanwhile. */
function nextTask(agent: Agent): Routine | undefined {
  const { world, host, shadow } = agent;
  const { claim, permit } = shadow.orders;
  const now = world.now();
  agent.committed = false;
  agent.wanted = () => true;

  const unhandled = claim?.boot_id === world.bootId && claim.attempt !== agent.reboot?.attempt ? claim : undefined;
  if (unhandled?.stage === 'RebootRequested' && unhandled.attempt !== agent.abandoned) {
    agent.reboot = { attempt: unhandled.attempt, at: now };
  }
  host.claiming = agent.reboot?.attempt;
  if (unhandled?.stage === 'Claimed') return resumeClaim(agent, unhandled.attempt);
  if (world.stopping()) return undefined;
  if (host.settings_changed) return tend(agent, restoreSettings(agent));
  if (!shadow.exists) return agent.idle(Infinity);
  if (agent.reportDue && now >= shadow.retryAt) return agent.idle(0);

  if (permit && permit.attempt === agent.reboot?.attempt) {
    const remaining = agent.reboot.at + permit.resend_after_ms - now;
    return remaining > 0 ? agent.idle(remaining) : tend(agent, repeatReboot(agent, permit.attempt));
  }

  const order = liveOrder(agent);
  if (order && permit?.attempt === order.attempt) {
    agent.wanted = () => shadow.orders.permit?.attempt === order.attempt;
    return obey(agent, order.attempt, 'ActivateFailed', usePermit(agent, order));
  }
  if (order && !isStaged(agent, order)) {
    agent.wanted = () => liveOrder(agent)?.attempt === order.attempt;
    return obey(agent, order.attempt, 'StageFailed', stage(agent, order));
  }

  const untilCheck = checkDueAt(agent) - now;
  return untilCheck > 0 ? agent.idle(untilCheck) : tend(agent, check(agent));
}

function* untilInterrupted(work: Routine): Routine {
  try {
    yield* work;
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
  }
}

/** The whole life of an agent process. It returns once it has been told to stop and has tidied up. */
export function* live(world: World): Routine {
  const agent = new Agent(world, blankFacts(world.bootId));
  yield* untilInterrupted(resume(agent));
  while (agent.resumed) {
    const task = nextTask(agent);
    if (task) yield* untilInterrupted(task);
    if (!task || (world.stopping() && agent.committed)) break;
  }

  // There may be no next process: the node's label, or the whole operator, may be going away.
  if (!agent.resumed) return;
  agent.committed = false;
  yield* untilInterrupted(tend(agent, restoreSettings(agent)));
  if (agent.reportDue && !agent.reboot) yield* agent.shadow.report(agent.facts);
}
