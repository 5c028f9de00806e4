import type { Attempt, HookName, HookSource } from '@brupop/models/attempt';
import { formatDuration } from '@brupop/models/duration';
import type { Explanation } from '@brupop/models/reasons';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import type { Action } from '../types.ts';

export type HookState =
  { state: 'done' } | { state: 'failed' | 'running'; explanation: Explanation; actions: Action[] };

export function hookState(
  context: Context,
  { node }: Member,
  attempt: Attempt,
  hook: HookName,
  source: HookSource,
  since: string,
): HookState {
  const name = `brupop-${hook === 'beforeDrain' ? 'before-drain' : 'after-reboot'}-${attempt.id}`;
  const key = `${source.namespace}/${name}`;
  const job = context.fleet.jobs.get(key);
  if (job?.state === 'Succeeded') return { state: 'done' };

  const failed = (what: string): HookState => ({
    state: 'failed',
    explanation: { reason: 'HookFailed', message: `The ${hook} Job ${key} ${what}` },
    actions: [],
  });
  const error = job ? undefined : context.fleet.jobErrors.get(key);
  if (error) return failed(`cannot be created: ${error}`);
  if (job?.state === 'Failed') return failed(job.message ? `failed: ${job.message}` : 'failed.');
  const { hook: timeout } = context.timeouts;
  if (context.elapsed(since, timeout)) return failed(`did not finish within ${formatDuration(timeout)}.`);

  const run = {
    hook,
    source,
    job: name,
    node: node.name,
    fromVersion: attempt.from_version,
    toVersion: attempt.version,
    timeoutMs: timeout,
  };
  return {
    state: 'running',
    explanation: { reason: 'RunningHook', message: `Running the ${hook} Job ${key}.` },
    actions: job ? [] : [{ kind: 'runHook', run }],
  };
}
