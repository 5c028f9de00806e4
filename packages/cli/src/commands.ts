import type { Command } from 'commander';

interface Entry {
  /** Its heading in the help. */
  group: string;
  load: () => Promise<Command>;
}

const LOOK = 'See what is happening:';
const STEER = 'Steer it:';
const INSTALL = 'Install and check:';
const TRY = 'Try it without a cluster:';
const OTHER = 'Other:';

/** Every subcommand, in the order of the help. Only the one that is asked for is loaded. */
export const COMMANDS: Readonly<Record<string, Entry>> = {
  status: { group: LOOK, load: async () => (await import('./status/command.ts')).statusCommand() },
  why: { group: LOOK, load: async () => (await import('./why/command.ts')).whyCommand() },
  plan: { group: LOOK, load: async () => (await import('./plan/command.ts')).planCommand() },
  history: { group: LOOK, load: async () => (await import('./history/command.ts')).historyCommand() },
  wait: { group: LOOK, load: async () => (await import('./wait/command.ts')).waitCommand() },
  pause: { group: STEER, load: async () => (await import('./steer/commands.ts')).pauseCommand() },
  resume: { group: STEER, load: async () => (await import('./steer/commands.ts')).resumeCommand() },
  retry: { group: STEER, load: async () => (await import('./steer/commands.ts')).retryCommand() },
  expedite: { group: STEER, load: async () => (await import('./steer/commands.ts')).expediteCommand() },
  rollback: { group: STEER, load: async () => (await import('./steer/commands.ts')).rollbackCommand() },
  manifests: { group: INSTALL, load: async () => (await import('./manifests/command.ts')).manifestsCommand() },
  doctor: { group: INSTALL, load: async () => (await import('./doctor/command.ts')).doctorCommand() },
  cleanup: { group: INSTALL, load: async () => (await import('./cleanup/command.ts')).cleanupCommand() },
  demo: { group: TRY, load: async () => (await import('./demo/command.ts')).demoCommand() },
  sandbox: { group: TRY, load: async () => (await import('./sandbox/command.ts')).sandboxCommand() },
  completion: { group: OTHER, load: async () => (await import('./completion/command.ts')).completionCommand() },
};
