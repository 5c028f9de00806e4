import type { Attempt, Baseline } from '@brupop/models/attempt';
import { formatDuration } from '@brupop/models/duration';
import type { Explanation } from '@brupop/models/reasons';
import type { Context } from '../context.ts';
import { closedGate } from '../gates.ts';
import type { Member } from '../member.ts';
import { isServing } from '../pods.ts';
import { rollbackVersion } from '../queue/candidates.ts';
import type { Standing } from '../queue/standing.ts';
import type { Action } from '../types.ts';
import { qualifiedName, wholeSeconds } from '../wording.ts';
import { type Progress, stamped, withHookDone } from './attempt.ts';
import { isOverdue } from './deadline.ts';
import { cancel, fail, succeed } from './ending.ts';
import { hookState } from './hook.ts';

/** Most nodes are healthy within this time, and need no write to say what they were waiting for. */
const NAME_PROBLEM_AFTER_MS = 1_000;

export function explainChecking(attempt: Attempt): Explanation {
  return { reason: 'CheckingHealth', message: `Back on ${attempt.version}; checking its health.` };
}

/** What is worse on or around the node than before the drain. */
function problemOf(context: Context, { member, agent }: Standing, attempt: Attempt): string | undefined {
  if (!member.node.ready) return 'The node is not Ready.';
  if (agent && member.labelled) return agent.message;
  for (const { owner, container } of attempt.baseline?.daemons ?? []) {
    const pod = member.pods.find((candidate) => candidate.owner?.uid === owner);
    // For a while after a boot, a pod still shows the readiness of the container that the reboot ended.
    const stale = container !== '' && pod?.container === container;
    if (pod && (stale || !isServing(pod))) return `DaemonSet pod ${qualifiedName(pod)} is not ready again.`;
  }
  for (const workload of attempt.baseline?.workloads ?? []) {
    const problem = workloadProblem(context, attempt, workload);
    if (problem) return problem;
  }
  return undefined;
}

function workloadProblem(
  { fleet }: Context,
  attempt: Attempt,
  before: Baseline['workloads'][number],
): string | undefined {
  const pods = fleet.podsByOwner.get(before.owner).filter((pod) => !pod.terminating);
  const ready = pods.filter(isServing).length;
  if (ready >= before.ready) return undefined;
  // Fewer pods are no fault if the workload was scaled down, and later ones belong to other nodes' drains.
  const back = Date.parse(attempt.times.returned ?? attempt.times.started);
  const unready = pods.filter((pod) => !pod.ready && (pod.createdAt <= back || pod.crashing));
  const [example] = unready;
  if (!example || unready.length <= before.unready) return undefined;
  return `${before.name} has ${ready} ready pods, and had ${before.ready}: pod ${example.name} is not ready.`;
}

export type Health =
  | { state: 'healthy'; attempt: Attempt }
  | { state: 'ailing' | 'hook'; attempt: Attempt; explanation: Explanation; actions?: Action[]; blames: boolean };

/** The node and its pods first, then the hook, which may need them, and last the gates. */
export function healthOf(context: Context, standing: Standing, attempt: Attempt): Health {
  const { member } = standing;
  const problem = problemOf(context, standing, attempt);
  if (problem)
    return { state: 'ailing', attempt, explanation: { reason: 'CheckingHealth', message: problem }, blames: true };

  const returned = attempt.times.returned ?? attempt.times.started;
  if (attempt.after_reboot && !attempt.hooks_done?.includes('afterReboot')) {
    const running = attempt.times.hooked ? attempt : stamped(context, attempt, 'hooked');
    const hook = hookState(
      context,
      member,
      running,
      'afterReboot',
      attempt.after_reboot,
      running.times.hooked ?? returned,
    );
    if (hook.state === 'done') return healthOf(context, standing, withHookDone(attempt, 'afterReboot'));
    return { state: 'hook', attempt: running, explanation: hook.explanation, actions: hook.actions, blames: false };
  }
  const gates = attempt.purpose === 'Rollback' ? [] : member.rules.health.prometheus;
  const gate = closedGate(context, gates, Date.parse(returned));
  if (!gate) return { state: 'healthy', attempt };
  return { state: 'ailing', attempt, explanation: { reason: gate.reason, message: gate.message }, blames: gate.firing };
}

/** Phase Monitoring: the node runs the new version and takes pods again. */
export function advanceMonitoring(context: Context, standing: Standing, monitored: Attempt): Progress {
  const { member } = standing;
  const { soakMs, timeoutMs } = member.rules.health;
  const returned = monitored.times.returned ?? monitored.times.started;
  if (member.node.ready && member.node.version !== undefined && member.node.version !== monitored.version) {
    const message = `The node went back to ${member.node.version} after booting ${monitored.version}.`;
    return fail(
      context,
      member,
      monitored,
      { reason: 'WrongVersion', message },
      { hold: 'Health', blames_release: true },
    );
  }
  const health = healthOf(context, standing, monitored);
  if (health.state === 'healthy') {
    const attempt = health.attempt.times.healthy ? health.attempt : stamped(context, health.attempt, 'healthy');
    const until = Date.parse(attempt.times.healthy ?? returned) + soakMs;
    if (context.reached(until) || shouldRollBack(context, member, attempt)) return succeed(context, attempt);
    return {
      attempt,
      explanation: {
        reason: 'Soaking',
        message: `Healthy on ${attempt.version}; soaking until ${wholeSeconds(until)}.`,
      },
    };
  }

  const { explanation, actions, blames } = health;
  // A lapse starts the soak again.
  const attempt = health.attempt.times.healthy
    ? { ...health.attempt, times: { ...health.attempt.times, healthy: undefined } }
    : health.attempt;
  if (explanation.reason === 'HookFailed') return fail(context, member, attempt, explanation, { hold: 'Health' });
  if (health.state === 'hook') return { attempt, explanation, actions };

  const halt = context.ledger.halts[attempt.version];
  if (halt?.cause === 'Unhealthy' && isCrashing(context, member, attempt)) {
    return fail(
      context,
      member,
      attempt,
      { reason: 'Unhealthy', message: halt.message },
      { hold: 'Health', blames_release: true },
    );
  }
  if (halt && shouldRollBack(context, member, attempt) && !standing.agent) {
    return cancel(
      context,
      member,
      attempt,
      { reason: 'Halted', message: `${attempt.version} is halted: ${halt.message}` },
      'Health',
    );
  }
  if (isOverdue(context, returned, timeoutMs + soakMs)) {
    const message = `Not healthy ${formatDuration(timeoutMs + soakMs)} after booting ${attempt.version}. ${explanation.message}`;
    return fail(context, member, attempt, { reason: 'Unhealthy', message }, { hold: 'Health', blames_release: blames });
  }
  return {
    attempt,
    explanation: context.elapsed(returned, NAME_PROBLEM_AFTER_MS) ? explanation : explainChecking(attempt),
  };
}

function shouldRollBack(context: Context, member: Member, attempt: Attempt): boolean {
  return rollbackVersion(context, member, attempt.version, attempt.from_version) !== undefined;
}

/** Whether a pod on the node, or of a workload that it lost, is among those that crash. */
function isCrashing({ fleet }: Context, { node }: Member, { baseline }: Attempt): boolean {
  return fleet.crashingPods.some(
    (pod) => pod.node === node.name || baseline?.workloads.some(({ owner }) => owner === pod.owner?.uid),
  );
}
