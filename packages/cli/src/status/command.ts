import { Command } from 'commander';
import { outputOption } from '../flags.ts';
import type { StatusFlags } from './run.ts';

export function statusCommand(): Command {
  return new Command('status')
    .description('Show the rollout, and who waits for what')
    .option('-w, --watch', 'keep it up to date until Ctrl-C')
    .option('--all', 'list every node, however many there are')
    .addOption(outputOption())
    .action(async (flags: StatusFlags, command: Command) => (await import('./run.ts')).runStatus(flags, command));
}
