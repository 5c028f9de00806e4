/** What goes wrong on every host that boots a release. Only `boot-fails` is the host's own business. */
export const RELEASE_FAULTS = ['boot-fails', 'kubelet-dead', 'agent-dead', 'pods-crash'] as const;
export type ReleaseFault = (typeof RELEASE_FAULTS)[number];

/** The faults of `brupop sandbox fault`. Each lasts until `none`. */
export const HOST_FAULTS = [
  'lock-held',
  'repo-unreachable',
  'prepare-fails',
  'slow-shutdown',
  'boot-fails',
  'never-returns',
  'none',
] as const;

/** Rarer behaviour of a real host, for tests. */
export const RARE_HOST_FAULTS = [
  'activate-fails',
  // The lock clears, and no result is written.
  'updater-dies',
  // Every update action answers 500.
  'dispatcher-fails',
  // The reboot answers 500 and lands all the same.
  'reboot-errs',
  // The reboot answers 500 and does not happen.
  'reboot-refused',
  // The reboot lands, and the connection closes with no reply.
  'reboot-drops-reply',
  // Settings answer 500.
  'lockdown',
] as const;

export type HostFault = (typeof HOST_FAULTS)[number] | (typeof RARE_HOST_FAULTS)[number];
