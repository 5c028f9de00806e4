import * as z from 'zod';
import { Purpose } from './attempt.ts';
import { Timestamp, Version } from './primitives.ts';

/** The key of the ledger's ConfigMap that holds a Ledger as JSON. */
export const LEDGER_KEY = 'ledger.json';
export const LEDGER_FORMAT = 1;

/** What `unlimited` means: more would not fit in a ConfigMap. */
export const MAX_SLOTS = 1000;

/** Enough to finish or record an attempt whose shadow or Node has gone. */
export const Slot = z.object({
  node: z.string(),
  provider_id: z.string().optional(),
  attempt: z.string(),
  boot_id: z.string(),
  version: Version,
  from_version: Version,
  /** Variant and architecture. */
  kind: z.string(),
  policy: z.string(),
  purpose: Purpose,
  since: Timestamp,
  /** The agent has asked for the reboot. */
  rebooting: z.boolean().optional(),
  /** Somebody announced that the node would be removed. */
  departing: z.boolean().optional(),
  /** The attempt's outcome is already in `releases`. */
  counted: z.boolean().optional(),
});
export type Slot = z.infer<typeof Slot>;

export const Halt = z.object({
  since: Timestamp,
  cause: z.string(),
  message: z.string(),
  /** Set by `brupop rollback`: nodes on the halted version go there, whatever their policy's `onFailure`. */
  rollback_to: Version.optional(),
});
export type Halt = z.infer<typeof Halt>;

/** What the cluster has learned about one version. */
export const Release = z.object({
  /** By kind of node: when a second node had been offered it. */
  offered: z.record(z.string(), Timestamp).default({}),
  /** By kind of node. */
  successes: z.record(z.string(), z.int()).default({}),
  /** The last twenty reboots into it, oldest first: `+` succeeded, `-` failed, `?` vanished while nobody watched. */
  recent: z.string().default(''),
  /** The nodes behind the latest failures. One bad host fails again and again, and counts once. */
  failed: z.array(z.string()).default([]),
  /** By policy. */
  canaries: z.record(z.string(), z.object({ successes: z.int(), soaking_since: Timestamp })).default({}),
  /** UIDs of workloads that crashed before it reached them, or that a resume excused. */
  excused: z.array(z.string()).default([]),
  last_slot: Timestamp.optional(),
  resumed: Timestamp.optional(),
});
export type Release = z.infer<typeof Release>;

/** The controller's own settings. A policy falls back to them, and the CLI plans with them. */
export const ControllerDefaults = z.object({
  max_concurrent: z.int().min(1).max(MAX_SLOTS),
  /** SCHEDULER_CRON_EXPRESSION as given. */
  cron: z.string().optional(),
  /** UPDATE_WINDOW_START and UPDATE_WINDOW_STOP as given. */
  window: z.object({ start: z.string(), stop: z.string() }).optional(),
  load_balancer_wait_ms: z.int(),
  hook_namespaces: z.array(z.string()),
  /** Only those that differ from DEFAULT_TIMEOUTS. */
  timeouts: z.record(z.string(), z.number()),
});
export type ControllerDefaults = z.infer<typeof ControllerDefaults>;

export const Ledger = z.object({
  format: z.literal(LEDGER_FORMAT),
  /** By Node UID. */
  slots: z.record(z.string(), Slot).default({}),
  /** By version. */
  halts: z.record(z.string(), Halt).default({}),
  /** By version. */
  releases: z.record(z.string(), Release).default({}),
  /** By Node UID: the start of the outage for which the node took a slot within the last day. */
  outages: z.record(z.string(), Timestamp).default({}),
  /** By policy: the rollout under way, from its first slot until no node is left. */
  rollouts: z.record(z.string(), z.object({ version: Version, since: Timestamp, updated: z.int() })).default({}),
  /** By policy: how long a slot has recently been held for a successful update. */
  slot_ms: z.record(z.string(), z.number()).default({}),
  /** When upstream's cron trigger started the rollout under way. */
  triggered: Timestamp.optional(),
  defaults: ControllerDefaults.optional(),
});
export type Ledger = z.infer<typeof Ledger>;

/** As a person may type it into an annotation. */
const TypedVersion = z
  .string()
  .transform((text) => text.trim().replace(/^v/i, ''))
  .pipe(Version);

export const Expedite = z.object({
  version: TypedVersion,
  maxUnavailable: z.int().min(1),
  expires: z.iso.datetime({ offset: true }),
});
export type Expedite = z.infer<typeof Expedite>;

export const RollbackRequest = z.object({ from: TypedVersion, to: TypedVersion });
export type RollbackRequest = z.infer<typeof RollbackRequest>;
