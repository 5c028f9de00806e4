import { Command } from 'commander';
import { countArgument, nameArgument, sinceArgument } from '../arguments.ts';
import { outputOption } from '../flags.ts';
import type { HistoryFlags } from './run.ts';

export function historyCommand(): Command {
  return new Command('history')
    .description('Show past attempts, each as a timeline')
    .argument('[node]', 'only this node, in detail; it may be gone by now', nameArgument)
    .option('--since <when>', 'only since then, such as 90d or 2027-01-31', sinceArgument)
    .option('--failed', 'only attempts that failed')
    .option('--limit <count>', 'only the last so many (default: 30; all with -o)', countArgument)
    .addOption(outputOption('csv'))
    .action(async (node: string | undefined, flags: HistoryFlags, command: Command) =>
      (await import('./run.ts')).runHistory(node, flags, command),
    );
}
