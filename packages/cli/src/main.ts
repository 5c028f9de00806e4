#!/usr/bin/env node
import { basename } from 'node:path';
import { CommanderError } from 'commander';
import { CliError, ExitCode } from './errors.ts';
import { buildProgram } from './program.ts';
import { printError } from './terminal/print.ts';

async function run(invokedAs: string, args: string[]): Promise<void> {
  if (invokedAs === 'kubectl_complete-brupop' || args[0] === '__complete') {
    const { printCompletions } = await import('./completion/complete.ts');
    return printCompletions(args[0] === '__complete' ? args.slice(1) : args);
  }
  // `--version` cannot be a global flag, because `wait` and `resume` have their own.
  const words = args.length === 1 && args[0] === '--version' ? ['version'] : args;
  const program = await buildProgram(invokedAs === 'kubectl-brupop' ? 'kubectl brupop' : 'brupop', words);
  await program.parseAsync(words.length === 0 ? ['--help'] : words, { from: 'user' });
}

async function report(error: unknown): Promise<number> {
  // Commander has already printed its own.
  if (error instanceof CommanderError) return error.exitCode === 0 ? ExitCode.ok : ExitCode.usage;
  const failure = error instanceof CliError ? error : (await import('./cluster/failures.ts')).explainFailure(error);
  printError(failure.message, failure.hint);
  if (process.env.BRUPOP_DEBUG) console.error(error);
  return failure.exitCode;
}

// As in `brupop history | head`: the reader has all that it wants.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
    // A command that listens for Ctrl-C has something to clean up.
    if (!process.emit('SIGINT')) process.exit();
  });
}

try {
  await run(basename(process.argv[1] ?? ''), process.argv.slice(2));
} catch (error) {
  process.exitCode = await report(error);
}
