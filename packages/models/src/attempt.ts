import * as z from 'zod';
import { Timestamp, Version } from './primitives.ts';

export const Phase = z.enum(['Staging', 'Staged', 'Preparing', 'Draining', 'Rebooting', 'Monitoring', 'Ended']);
export type Phase = z.infer<typeof Phase>;

export const Outcome = z.enum(['Succeeded', 'Failed', 'Cancelled']);
export type Outcome = z.infer<typeof Outcome>;

export const Purpose = z.enum(['Update', 'Expedite', 'Rollback']);
export type Purpose = z.infer<typeof Purpose>;

export const AttemptTimes = z.object({
  started: Timestamp.describe('Staging was ordered.'),
  staged: Timestamp.optional().describe('The image was confirmed as written.'),
  slot: Timestamp.optional().describe('The slot was taken.'),
  excluded: Timestamp.optional().describe('The node was seen excluded from load balancers.'),
  cordoned: Timestamp.optional().describe('The drain began.'),
  waited: Timestamp.optional().describe('What had to be waited for before any eviction was over.'),
  drained: Timestamp.optional().describe('The last pod had left.'),
  permitted: Timestamp.optional().describe('The permit was written.'),
  returned: Timestamp.optional().describe('The Node showed a new boot and Ready.'),
  hooked: Timestamp.optional().describe('The `afterReboot` hook was started.'),
  healthy: Timestamp.optional().describe('The health checks began to pass.'),
  ended: Timestamp.optional().describe('The outcome was decided.'),
});
export type AttemptTimes = z.infer<typeof AttemptTimes>;

export const Baseline = z.object({
  workloads: z
    .array(
      z.object({
        owner: z.string().describe("The UID of the pods' controller."),
        name: z.string().describe('Its kind, namespace and name.'),
        ready: z.int().describe('Its ready pods in the whole cluster.'),
        unready: z.int().describe('Its other pods.'),
      }),
    )
    .describe('The workloads that had pods to evict.'),
  daemons: z
    .array(
      z.object({
        owner: z.string().describe("The DaemonSet's UID."),
        container: z.string().describe('The ID of a container; a new one shows that the pod has restarted.'),
      }),
    )
    .describe('The DaemonSet pods that were ready.'),
  blocked: z.array(z.string()).describe('UIDs of pods whose PodDisruptionBudget allowed nothing. They go first.'),
  tolerating: z.array(z.string()).describe('UIDs of pods that tolerate the cordon, to tell them from replacements.'),
});
export type Baseline = z.infer<typeof Baseline>;

export const HookName = z.enum(['beforeDrain', 'afterReboot']);
export type HookName = z.infer<typeof HookName>;

export const HookSource = z.object({
  namespace: z.string().describe("The CronJob's namespace."),
  cronJob: z.string().describe("The CronJob's name."),
});
export type HookSource = z.infer<typeof HookSource>;

/** All that the controller has to remember about one try at one version, so that each step is one write. */
export const Attempt = z.object({
  id: z.string().describe('Unique in the cluster.'),
  number: z.int().describe('Counts the attempts of this shadow.'),
  after: z.string().optional().describe('The failed attempt whose slot this one has taken over.'),
  phase: Phase.describe('The step under way.'),
  version: Version.describe('The version to install.'),
  from_version: Version.describe('The version that ran before.'),
  boot_id: z.string().describe('The boot that the attempt is to end.'),
  policy: z.string().describe('The policy that asked for it.'),
  purpose: Purpose.describe('Why it was asked for.'),
  ignore_waves: z.boolean().optional().describe("Stage the version although the host's wave has not come."),
  times: AttemptTimes.describe('When each step was reached.'),
  baseline: Baseline.optional().describe("The node's pods before the drain."),
  after_reboot: HookSource.optional().describe('The hook owed after the reboot, whatever becomes of the policy.'),
  hooks_done: z.array(HookName).optional().describe('The hooks that have succeeded.'),
  inherited: z
    .enum(['Upstream', 'LostShadow'])
    .optional()
    .describe('The attempt was found under way, so a reboot may have been sent without a claim on record.'),
  hold: z
    .enum(['Reboot', 'Health'])
    .optional()
    .describe('Why the slot is kept regardless of the phase: a reboot may land or has not ended, or health is owed.'),
  outcome: Outcome.optional().describe('How it ended.'),
  cause: z.string().optional().describe('The reason for which it failed or was cancelled.'),
  message: z.string().optional().describe('The cause in a sentence.'),
  obstacle: z.string().optional().describe('The UID of the pod that stopped the drain.'),
  obstacle_budget: z.boolean().optional().describe("That pod's PodDisruptionBudget showed that it allowed nothing."),
  blames_release: z.boolean().optional().describe('The failure counts against the version.'),
  failures: z.int().describe('Failures since the last success or retry, this one included.'),
  boot_failures: z.int().optional().describe('How many of them came after a reboot into this version.'),
  recorded: z.boolean().optional().describe('The attempt is in the history.'),
});
export type Attempt = z.infer<typeof Attempt>;
