import * as z from 'zod';
import { Timestamp, Version } from './primitives.ts';

const Word = z.string().max(128);

export const MAX_OFFERED_VERSIONS = 200;
export const MAX_ERROR_LENGTH = 512;

export const HostSettings = z.object({
  version_lock: Word.describe("The host's `settings.updates.version-lock`."),
  ignore_waves: z.boolean().describe("The host's `settings.updates.ignore-waves`."),
});
export type HostSettings = z.infer<typeof HostSettings>;

/** What an agent says of its host. It may be false, so it only ever decides about that one node. */
export const HostFacts = z.object({
  protocol: z.int().min(1).describe('The agent protocol that the agent speaks.'),
  boot_id: Word.describe('The boot that these facts are about.'),
  variant: Word.describe('The Bottlerocket variant.'),
  arch: Word.describe('The processor architecture.'),
  offered: z
    .array(Version)
    .max(MAX_OFFERED_VERSIONS)
    .optional()
    .describe("The releases that the host's own waves offer it, newest first. Absent until a check has succeeded."),
  settings: HostSettings.describe("The host's own update settings, never the agent's temporary ones."),
  settings_changed: z
    .boolean()
    .optional()
    .describe('The agent may have changed the host settings, and has yet to put `settings` back.'),
  staged: Version.optional().describe('The version confirmed as written to the other partition in this boot.'),
  armed: z
    .boolean()
    .optional()
    .describe('Any reboot would start the other partition, or the agent cannot rule it out.'),
  claiming: Word.optional().describe('The attempt for which this agent has sent, or may yet send, a reboot.'),
  busy: z.boolean().optional().describe("Somebody else holds the host's update lock."),
  check_error: z.string().max(MAX_ERROR_LENGTH).optional().describe('Why update checks are failing.'),
  error: z
    .object({
      attempt: Word.describe('The attempt that the agent could not carry out.'),
      cause: z.enum(['NotOffered', 'StageFailed', 'ActivateFailed']).describe('The step that failed.'),
      message: z.string().max(MAX_ERROR_LENGTH).describe('What the host said.'),
    })
    .optional()
    .describe('The last order that failed.'),
});
export type HostFacts = z.infer<typeof HostFacts>;

export const StoredHostFacts = HostFacts.extend({
  sequence: z.int().describe('Rises with each report, so that a late one cannot overwrite a newer one.'),
  first_offered: z
    .record(z.string(), Timestamp)
    .optional()
    .describe("When each offered release above the running one was first reported, by the apiserver's clock."),
});
export type StoredHostFacts = z.infer<typeof StoredHostFacts>;

export const ClaimStage = z.enum(['Claimed', 'RebootRequested', 'Released']);
export type ClaimStage = z.infer<typeof ClaimStage>;

export const Claim = z.object({
  attempt: Word.describe('The attempt whose permit was claimed.'),
  boot_id: Word.describe('The boot that may be ended.'),
  stage: ClaimStage.describe(
    'Claimed: may activate. RebootRequested: armed, and a reboot may have been sent. Released: none was, and not armed.',
  ),
  time: Timestamp.describe("When this stage was last recorded, by the apiserver's clock."),
});
export type Claim = z.infer<typeof Claim>;

export const Permit = z.object({
  attempt: Word.describe('The attempt that may reboot the node once.'),
  node_uid: Word.describe('The Node that was seen cordoned and drained.'),
  boot_id: Word.describe('The boot that may be ended.'),
  resend_after_ms: z.int().describe('How long a requested reboot may take to land before the agent asks again.'),
});
export type Permit = z.infer<typeof Permit>;
