import type { Explanation } from '@brupop/models/reasons';
import type { PodView } from '../../fleet/fleet.ts';
import { isDisrupting } from '../attempt/attempt.ts';
import type { Context } from '../context.ts';
import type { Member } from '../member.ts';
import { isDaemon, isServing, keepsCrashing, RESTARTS_OF_A_LOOP } from '../pods.ts';
import { qualifiedName } from '../wording.ts';
import { excuse, halt } from './releases.ts';

/** Long after its last reboot, a release is no likelier a cause than anything else. */
const WATCHED_FOR_MS = 24 * 3_600_000;
/** The pods of a DaemonSet or StatefulSet share an owner across templates; this tells the templates apart. */
const REVISION_LABEL = 'controller-revision-hash';

function versionUnder({ fleet }: Context, pod: PodView): string | undefined {
  return fleet.nodes.get(pod.node)?.version;
}

/** What crashes on other versions before a node is updated was broken already, wherever its pods land next. */
export function excuseEarlierCrashes(context: Context, version: string): void {
  const elsewhere = context.fleet.crashingPods.filter((pod) => versionUnder(context, pod) !== version);
  excuse(
    context,
    version,
    elsewhere.flatMap((pod) => pod.owner?.uid ?? []),
  );
}

/**
 * Halts each version on which pods of one template crash-loop while they run well on others. Returns the versions on
 * which they have only begun to, so that no further node is risked until that is clear.
 */
export function judgeCrashLoops(context: Context, members: readonly Member[]): Map<string, Explanation> {
  const suspects = new Map<string, Explanation>();
  const acquitted = new Set<string>();
  for (const pod of context.fleet.crashingPods) {
    const version = versionUnder(context, pod);
    if (!version || !pod.owner || pod.owner.kind === 'Job' || !isWatched(context, version, pod.owner.uid)) continue;
    const template = `${version} ${pod.owner.uid} ${pod.labels[REVISION_LABEL] ?? ''}`;
    if (acquitted.has(template)) continue;
    if (!failsOnlyOn(context, members, pod, pod.owner.uid, version)) {
      acquitted.add(template);
      continue;
    }
    const subject = `Pod ${qualifiedName(pod)} on ${pod.node}`;
    if (isLooping(context, pod)) {
      halt(context, version, {
        reason: 'Unhealthy',
        message: `${subject} crash-loops, and its ${pod.owner.kind} runs well on other versions.`,
      });
    } else if (!suspects.has(version)) {
      suspects.set(version, { reason: 'ReleaseSuspected', message: `${subject} has crashed on ${version}.` });
    }
  }
  return suspects;
}

function isWatched({ ledger, now }: Context, version: string, owner: string): boolean {
  const release = ledger.releases[version];
  if (!release?.last_slot || version in ledger.halts) return false;
  return now < Date.parse(release.last_slot) + WATCHED_FOR_MS && !release.excused.includes(owner);
}

/** A DaemonSet's pod brings old restarts with it, and often fails at boot until the network is up. */
function isLooping(context: Context, pod: PodView): boolean {
  if (pod.restarts < RESTARTS_OF_A_LOOP) return false;
  const booted = context.fleet.nodes.get(pod.node)?.readySince ?? 0;
  return !isDaemon(pod) || context.reached(Math.max(booted, pod.readySince) + context.timeouts.crashLoop);
}

function failsOnlyOn(
  context: Context,
  members: readonly Member[],
  pod: PodView,
  owner: string,
  version: string,
): boolean {
  const siblings = context.fleet.podsByOwner
    .get(owner)
    .filter((other) => other.node && other.labels[REVISION_LABEL] === pod.labels[REVISION_LABEL]);
  const updated = siblings.filter((other) => versionUnder(context, other) === version);
  const others = siblings.filter((other) => versionUnder(context, other) !== version);
  const crashes = (other: PodView): boolean => keepsCrashing(other, context.now);
  const running = updated.filter((other) => isServing(other) && !crashes(other));
  if (updated.filter(crashes).length < running.length || others.some(crashes)) return false;
  // A pod that has only just started has not had the time to crash.
  const proven = (other: PodView): boolean =>
    other.readySince <= pod.createdAt || context.reached(other.readySince + context.timeouts.crashLoop);
  if (others.some((other) => isServing(other) && proven(other))) return true;
  // Its only pods may be the ones that we have just moved here from a node where they ran well.
  return members.some(
    ({ attempt }) =>
      attempt !== undefined &&
      attempt.from_version !== version &&
      isDisrupting(attempt) &&
      attempt.baseline?.workloads.some(
        (workload) => workload.owner === owner && workload.ready > 0 && workload.unready === 0,
      ),
  );
}
