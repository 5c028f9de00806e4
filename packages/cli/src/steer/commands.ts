import { Command, Option } from 'commander';
import { budgetArgument, durationArgument, nameArgument, reasonArgument, versionArgument } from '../arguments.ts';
import { outputOption } from '../flags.ts';
import type { ExpediteFlags } from './expedite.ts';
import type { PauseFlags } from './pause.ts';
import type { ResumeFlags } from './resume-choice.ts';
import type { RollbackFlags } from './rollback.ts';

export function pauseCommand(): Command {
  return new Command('pause')
    .summary('Stop draining and rebooting nodes')
    .description(
      'Stop draining and rebooting nodes, until `brupop resume`. A node that is being drained is uncordoned; one that is already rebooting finishes. A GitOps sync does not undo it.',
    )
    .option('--reason <text>', 'why; shown on every node that waits', reasonArgument)
    .option('--policy <policy>', "only this policy's nodes", nameArgument)
    .action(async (flags: PauseFlags, command: Command) => (await import('./pause.ts')).runPause(flags, command));
}

export function resumeCommand(): Command {
  return new Command('resume')
    .summary('Lift a pause, or end a halt')
    .description(
      'Lift the pause if there is one, and leave any halt. With no pause, end the halts that concern a node, or else all.',
    )
    .option('--policy <policy>', "lift this policy's pause, and nothing else", nameArgument)
    .addOption(
      new Option('--version <version>', "end this version's halt, and nothing else")
        .argParser(versionArgument)
        .conflicts('policy'),
    )
    .action(async (flags: ResumeFlags, command: Command) => (await import('./resume.ts')).runResume(flags, command));
}

export function retryCommand(): Command {
  return new Command('retry')
    .summary('Let a failed node try again now')
    .description("End a failed node's back-off or quarantine, and release its slot. It does not end a halt.")
    .argument('<node>', 'the node, or its shadow', nameArgument)
    .action(async (node: string, _flags: unknown, command: Command) =>
      (await import('./retry.ts')).runRetry(node, command),
    );
}

export function expediteCommand(): Command {
  return new Command('expedite')
    .summary('Roll out an urgent version now')
    .description(
      "Roll out a version now, whatever the windows, minimum ages, waves and promotion say. PodDisruptionBudgets, halts, pauses, freezes and each policy's target and deny list still hold.",
    )
    .argument('[version]', 'the urgent version', versionArgument)
    .addOption(
      new Option('--max-unavailable <count>', 'how many nodes at once: a count, a percentage or unlimited')
        .argParser(budgetArgument)
        .default({ count: 1 }, '1'),
    )
    .addOption(
      new Option('--expires <duration>', 'when the usual rules return')
        .argParser(durationArgument)
        .default(durationArgument('24h'), '24h'),
    )
    .option('--dry-run', 'show the plan, and change nothing')
    .addOption(
      new Option('--cancel', 'return to the usual rules now').conflicts([
        'maxUnavailable',
        'expires',
        'dryRun',
        'output',
      ]),
    )
    .addOption(outputOption())
    .action(async (version: string | undefined, flags: ExpediteFlags, command: Command) =>
      (await import('./expedite.ts')).runExpedite(version, flags, command),
    );
}

export function rollbackCommand(): Command {
  return new Command('rollback')
    .summary('Halt a version, and take its nodes back')
    .description(
      'Halt a version, and return its nodes to an older one. They do not wait for a window; the budget and the drain rules hold.',
    )
    .requiredOption('--from <version>', 'the version to leave', versionArgument)
    .requiredOption('--to <version>', 'the version to return to', versionArgument)
    .option('--dry-run', 'show the plan, and change nothing')
    .addOption(outputOption())
    .action(async (flags: RollbackFlags, command: Command) =>
      (await import('./rollback.ts')).runRollback(flags, command),
    );
}
