import type { PodRunner } from '@brupop/sandbox/kubelet/runtime';
import type { Sandbox } from '@brupop/sandbox/sandbox';

/** A node updater, set up for one sandbox. */
export interface Contender {
  /** Runs its pods, unless they are ours. */
  runner?: PodRunner;
  install: (sandbox: Sandbox) => Promise<void>;
  /** Publishes the version once the updater is ready for it, or sooner if that saves waiting for its next check. */
  release: (sandbox: Sandbox, version: string) => Promise<void>;
}

export interface Entrant {
  name: string;
  /** `scratch` is an empty folder. */
  create: (scratch: string) => Contender;
}

export const BRUPOP_TS: Entrant = {
  name: 'brupop-ts',
  create: () => ({
    // The chart's default, in place of the sandbox's eager one.
    install: (sandbox) => sandbox.installOperator({ update_check_interval: '2m' }),
    async release(sandbox, version) {
      await sandbox.untilOperatorReady(new Set());
      sandbox.release(version);
    },
  }),
};
