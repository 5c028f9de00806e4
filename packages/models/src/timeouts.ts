const MINUTE = 60_000;

/** Every deadline of the controller, in milliseconds. The setting TIMEOUTS overrides them by name. */
export const DEFAULT_TIMEOUTS = {
  /** For the agent to download and write the image. */
  stage: 30 * MINUTE,
  /** A staged node goes ahead of a better-ranked one that has been staging for this long. */
  overtake: MINUTE,
  /** For the Job of a hook. */
  hook: 15 * MINUTE,
  /** For pods whose PodDisruptionBudget allowed nothing at the start of the drain. */
  blockedDrain: 2 * MINUTE,
  /** For the whole drain, unless the policy says otherwise. */
  drain: 15 * MINUTE,
  /** For volumes to detach; the update then goes on. */
  volumeDetach: 2 * MINUTE,
  /** For the API server to accept our cordon, and for the agent to claim a permit. */
  claim: 2 * MINUTE,
  /** Before the agent repeats a reboot request that has not landed. */
  resendReboot: 11 * MINUTE,
  /** For the node to come back. */
  reboot: 20 * MINUTE,
  /** For the node to be healthy again, unless the policy says otherwise. */
  health: 10 * MINUTE,
  /** For a DaemonSet pod to stop crashing after a reboot; and how long a pod that has crashed must stay up. */
  crashLoop: MINUTE,
  /** Added after an outage of the operator itself, before anybody is blamed for silence. */
  settle: 2 * MINUTE,
  /** A node waits this times 2^failures after a failure. */
  backoff: MINUTE,
  /** The longest such wait. */
  maxBackoff: 24 * 60 * MINUTE,
  /** How long a node that went NotReady by itself takes a slot. */
  outage: 15 * MINUTE,
  /** How long an updated node stays shielded from autoscalers while other nodes still wait. */
  shieldGrace: 2 * MINUTE,
};
export type Timeouts = typeof DEFAULT_TIMEOUTS;
