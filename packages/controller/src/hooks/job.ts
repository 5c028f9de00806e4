import type { KubeClient } from '@brupop/kube/client';
import { isConflict } from '@brupop/kube/errors';
import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import type { Json } from '@brupop/kube/wire';
import type { V1CronJob } from '@kubernetes/client-node';
import type { HookRun } from '../plan/types.ts';
import { hookJob } from './template.ts';

/** The hook's CronJob cannot be used. Trying again is futile until somebody changes it. */
export class HookSourceError extends Error {
  override name = 'HookSourceError';
}

/** Safe to repeat: the Job's name is fixed for the attempt. */
export async function createHookJob(client: KubeClient, run: HookRun, signal?: AbortSignal): Promise<void> {
  const { namespace, cronJob } = run.source;
  const path = objectPath(Resources.cronJobs, cronJob, namespace);
  const source = (await client.getOrUndefined<Json<V1CronJob>>(path, { signal }))?.spec;
  if (!source?.jobTemplate.spec) throw new HookSourceError(`CronJob ${namespace}/${cronJob} does not exist`);
  // Suspension is the owner's consent: a policy must not be able to set off any scheduled job in the namespace.
  if (!source.suspend) {
    throw new HookSourceError(`CronJob ${namespace}/${cronJob} is not suspended; set its spec.suspend to true`);
  }
  try {
    const job = hookJob(source.jobTemplate.metadata, source.jobTemplate.spec, run);
    await client.create(collectionPath(Resources.jobs, namespace), job, { signal });
  } catch (error) {
    if (!isConflict(error)) throw error;
  }
}
