import { Command } from 'commander';
import { outputOption } from '../flags.ts';
import type { PlanFlags } from './run.ts';

export function planCommand(): Command {
  return new Command('plan')
    .summary('Preview the order, the blockers and the time')
    .description(
      'Show what the controller would do from here: the order of the nodes, what blocks them, the pods that move, and how long it takes. It changes nothing, and also works on a cluster that still runs upstream.',
    )
    .option(
      '-f, --filename <file>',
      'as if the policies in this file were applied; - is standard input',
      (file: string, earlier: string[] | undefined) => [...(earlier ?? []), file],
    )
    .option('--all', 'list every node and workload, however many there are')
    .addOption(outputOption())
    .action(async (flags: PlanFlags, command: Command) => (await import('./run.ts')).runPlan(flags, command));
}
