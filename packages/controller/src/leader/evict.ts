import { ApiError, hasCode, retryAfterMs } from '@brupop/kube/errors';
import { objectPath, Resources } from '@brupop/kube/paths';
import { errorText } from '@brupop/runtime/errors';
import pLimit from 'p-limit';
import type { PodView } from '../fleet/fleet.ts';
import { answerOf, type EvictionReply } from '../plan/eviction-answer.ts';
import type { Eviction } from '../plan/types.ts';
import { rereadPod } from './reads.ts';
import { asLeader, type Workbench } from './workbench.ts';

/** More are no quicker, since each costs both sides a TLS handshake. */
const AT_ONCE_ON_A_NODE = 16;
/** Each takes a connection, and hundreds of nodes may be draining. */
const inAll = pLimit(192);

/** Pods of one budget go one by one: the API server answers a clash on a budget with half a second's sleep. */
export async function evictAll(bench: Workbench, attempt: string, evictions: readonly Eviction[]): Promise<void> {
  const lanes = new Map<object, Eviction[]>();
  for (const eviction of evictions) {
    const key = eviction.budget ?? eviction.pod;
    lanes.set(key, [...(lanes.get(key) ?? []), eviction]);
  }
  const answers = bench.watch.state.evictions;
  await pLimit(AT_ONCE_ON_A_NODE).map(lanes.values(), async (lane) => {
    for (const eviction of lane) {
      const { pod } = eviction;
      const reply = await inAll(() => evict(bench, pod));
      answers.set(pod.uid, answerOf(eviction, attempt, reply, answers.get(pod.uid), Date.now(), Math.random()));
    }
  });
}

async function evict(bench: Workbench, pod: PodView): Promise<EvictionReply> {
  const { name, namespace, uid } = pod;
  // Without the UID, a StatefulSet's replacement on another node would be evicted under the same name.
  const body = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name, namespace },
    deleteOptions: { preconditions: { uid } },
  };
  const options = asLeader(bench);
  try {
    await bench.client.create(objectPath(Resources.pods, name, namespace, 'eviction'), body, options);
    return { result: 'accepted', message: '' };
  } catch (error) {
    // A 409 may also be a clash on the budget, so only a look at the pod tells whether it has gone.
    if (hasCode(error, 404, 409) && (await isGone(bench, pod))) return { result: 'accepted', message: '' };
    const byBudget = hasCode(error, 429) && error.details.causes?.some(({ reason }) => reason === 'DisruptionBudget');
    const message = error instanceof ApiError ? `${error.code} ${error.explanation}` : errorText(error);
    return byBudget ? { result: 'budget', message } : { result: 'error', message, retryAfterMs: retryAfterMs(error) };
  }
}

function isGone(bench: Workbench, pod: PodView): Promise<boolean> {
  return rereadPod(bench, pod).then(
    (fresh) => fresh?.metadata.uid !== pod.uid,
    () => false,
  );
}
