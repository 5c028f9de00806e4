import * as z from 'zod';
import { Claim, ClaimStage, HostFacts, Permit, StoredHostFacts } from './host.ts';
import { Version } from './primitives.ts';

/** Between agent and apiserver. The bearer token alone says which node is speaking. */
export const AGENT_PROTOCOL = 1;

export const AgentRoute = {
  /** GET: one line of Orders now and at each change, and an empty line every HEARTBEAT_MS. */
  orders: '/agent/v1/orders',
  /** PUT a Report. 200 with the new Orders; 404 without a shadow; 409 if `sequence` is not above the stored one. */
  report: '/agent/v1/report',
  /** PUT a ClaimRequest. 200 with the new Orders, also on a repeat; 404 or 409 if refused. */
  claim: '/agent/v1/claim',
} as const;

export const HEARTBEAT_MS = 60_000;
export const MAX_AGENT_BODY_BYTES = 32 * 1024;

export const Report = z.strictObject({
  sequence: z.int().min(1),
  current_version: Version,
  /** What the host itself would install under its own settings; the running version if nothing. */
  target_version: Version,
  host: HostFacts,
});
export type Report = z.infer<typeof Report>;

/**
 * Claimed needs the matching permit and no released claim of that attempt. RebootRequested needs the matching permit
 * and an open claim, and a repeat renews its time. Released needs a claim that never reached RebootRequested.
 */
export const ClaimRequest = z.strictObject({
  attempt: z.string().max(128),
  boot_id: z.string().max(128),
  stage: ClaimStage,
});
export type ClaimRequest = z.infer<typeof ClaimRequest>;

/** An agent's own shadow, cut down to what it acts on. */
export const Orders = z.object({
  /** Absent, like all else, while the node has no shadow. */
  shadow_uid: z.string().optional(),
  /** Have this version written, but not activated. Present from the start of an attempt until its reboot or end. */
  stage: z.object({ attempt: z.string(), version: Version, ignore_waves: z.boolean() }).optional(),
  /** Other hosts are offered a release that this one has not reported. Each new value is worth a check at once. */
  check: z.string().optional(),
  /** In a large fleet: over how long to spread the tries after an apiserver is lost, so that not all come at once. */
  spread_ms: z.number().optional(),
  permit: Permit.optional(),
  claim: Claim.optional(),
  /** The last report as stored. The agent resumes from it, and reports again whenever it differs from the truth. */
  stored: z.object({ current_version: Version, target_version: Version, host: StoredHostFacts }).optional(),
});
export type Orders = z.infer<typeof Orders>;
