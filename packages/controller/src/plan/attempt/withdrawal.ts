import type { Attempt } from '@brupop/models/attempt';
import type { Explanation } from '@brupop/models/reasons';
import type { Context } from '../context.ts';
import type { Standing } from '../queue/standing.ts';
import { versionBans } from '../queue/target.ts';
import { isStaged } from './attempt.ts';

/** Why the attempt's version may no longer be installed, if so. */
export function versionWithdrawn(
  context: Context,
  { member, target }: Standing,
  attempt: Attempt,
): Explanation | undefined {
  if (attempt.policy !== member.rules.name) {
    return { reason: 'Interrupted', message: `The node moved from policy ${attempt.policy} to ${member.rules.name}.` };
  }
  const [ban] = versionBans(context, member, attempt.version);
  if (ban || !member.host?.offered || target.candidates.includes(attempt.version)) return ban;
  return { reason: 'TargetNotOffered', message: `${attempt.version} is no longer offered to the node, or asked for.` };
}

/** Why an attempt that holds a slot, and whose permit is not claimed, has to stop. */
export function reasonToStop(context: Context, standing: Standing, attempt: Attempt): Explanation | undefined {
  const { member, stops, obstacles, agent } = standing;
  const { node, host } = member;
  if (node.bootId !== attempt.boot_id) return { reason: 'Interrupted', message: 'The node rebooted by itself.' };
  const stop = stops[0] ?? obstacles[0] ?? versionWithdrawn(context, standing, attempt);
  // In an attempt taken over from upstream, our agent has yet to arrive and stage.
  if (stop ?? attempt.inherited) return stop;
  // An agent that restarts is back in a moment, and the permit waits for it. A pod that is being replaced is, too.
  if (!host) return agent;
  return isStaged(member, attempt) ? undefined : { reason: 'Interrupted', message: 'The staged image was lost.' };
}
