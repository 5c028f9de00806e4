import { Command } from 'commander';
import { outputOption } from '../flags.ts';
import type { DataFormat } from '../terminal/print.ts';

export interface CleanupOptions {
  dryRun?: boolean;
  force?: boolean;
  output?: DataFormat;
}

export function cleanupCommand(): Command {
  return new Command('cleanup')
    .summary('Lift our marks from Nodes, to uninstall')
    .description(
      "Lifts the operator's cordons, labels, annotations and taints from Nodes, and reports host settings that it " +
        'left changed. The controller has to be stopped. Exits with 1 if anything is left.',
    )
    .option('--dry-run', 'only show what would change')
    .option('--force', 'also uncordon nodes whose reboot may still land')
    .addOption(outputOption())
    .action(async (options: CleanupOptions, command: Command) => {
      const { run } = await import('./run.ts');
      await run(options, command);
    });
}
