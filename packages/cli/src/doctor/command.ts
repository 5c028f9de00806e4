import { Command } from 'commander';
import { outputOption } from '../flags.ts';
import type { DataFormat } from '../terminal/print.ts';

export function doctorCommand(): Command {
  return new Command('doctor')
    .summary('Check the install, or a switch from upstream')
    .description(
      'Checks the CRDs, the controller, certificates, the webhook, agent coverage and node groups. On a cluster that ' +
        'runs upstream, lists what will behave differently. It only reads. Exits with 1 if it finds a problem.',
    )
    .addOption(outputOption())
    .action(async ({ output }: { output?: DataFormat }, command: Command) => {
      const { run } = await import('./run.ts');
      await run(output, command);
    });
}
