import { Command, Option } from 'commander';
import { durationArgument, nameArgument, versionArgument } from '../arguments.ts';
import { outputOption } from '../flags.ts';
import type { WaitFlags } from './run.ts';

export function waitCommand(): Command {
  return new Command('wait')
    .summary('Wait for a rollout to end, in a pipeline')
    .description('Wait until every node runs a version and is back in service.')
    .option('--version <version>', 'the version to wait for (default: until every node is up to date)', versionArgument)
    .option('--or-newer', 'let a node on a newer version count too')
    .option('--policy <policy>', "only this policy's nodes", nameArgument)
    .addOption(
      new Option('--timeout <duration>', 'when to give up; 0 checks once')
        .argParser(durationArgument)
        .default(durationArgument('8h'), '8h'),
    )
    .addOption(outputOption())
    .addHelpText('after', '\nExit codes: 0 done, 3 the version is halted, 4 timed out, 1 or 2 an error.')
    .action(async (flags: WaitFlags, command: Command) => (await import('./run.ts')).runWait(flags, command));
}
