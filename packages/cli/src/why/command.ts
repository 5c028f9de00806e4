import { Command } from 'commander';
import { nameArgument } from '../arguments.ts';
import { outputOption } from '../flags.ts';
import type { WhyFlags } from './run.ts';

export function whyCommand(): Command {
  return new Command('why')
    .description('Say what holds a node back, and what to do')
    .argument('<node>', 'the node, or its shadow', nameArgument)
    .addOption(outputOption())
    .action(async (node: string, flags: WhyFlags, command: Command) =>
      (await import('./run.ts')).runWhy(node, flags, command),
    );
}
