import type { Command } from 'commander';

interface Entry {
  /** Its heading in the help. */
  group: string;
  load: () => Promise<Command>;
}

const OTHER = 'Other:';

/** Every subcommand, in the order of the help. Only the one that is asked for is loaded. */
export const COMMANDS: Readonly<Record<string, Entry>> = {
  completion: { group: OTHER, load: async () => (await import('./completion/command.ts')).completionCommand() },
};
