import { formatDuration } from '@brupop/models/duration';
import { sleep } from '@brupop/runtime/clock';
import type { Command } from 'commander';
import { connect, type Connection } from '../cluster/connect.ts';
import { followSnapshots } from '../cluster/follow.ts';
import { requirePolicy } from '../cluster/policies.ts';
import { readSnapshot } from '../cluster/snapshot.ts';
import { CliError, ExitCode } from '../errors.ts';
import { shortName } from '../node-names.ts';
import { StatusDisplay } from '../status/display.ts';
import { summarize } from '../status/summary.ts';
import { counted, listed, number, sentence } from '../terminal/phrases.ts';
import { type DataFormat, formatData, say } from '../terminal/print.ts';
import { type Goal, type GoalProgress, progressTowards } from './goal.ts';

export interface WaitFlags extends Goal {
  timeout: number;
  output?: DataFormat;
}

/** Undefined if the time is up before the cluster has been read. */
async function follow(connection: Connection, flags: WaitFlags): Promise<GoalProgress | undefined> {
  const display = flags.output ? undefined : new StatusDisplay();
  const over = new AbortController();
  void sleep(flags.timeout, over.signal).then(() => over.abort());
  let progress: GoalProgress | undefined;
  try {
    for await (const snapshot of followSnapshots(connection, over.signal)) {
      const now = Date.now();
      const summary = summarize(snapshot, now);
      display?.show(summary, now);
      progress = progressTowards(flags, summary);
      if (progress.result !== 'Pending') break;
    }
  } finally {
    over.abort();
  }
  display?.settle();
  return progress;
}

function conclude({ result, total, pending, halt }: GoalProgress, flags: WaitFlags): string {
  const version = flags.version && `${flags.version}${flags.orNewer ? ' or newer' : ''}`;
  const state = version ? `on ${version}` : 'up to date';
  if (result === 'Done') return `Done: ${counted(total, 'node')} ${state}.`;
  if (halt) {
    throw new CliError(`${halt.version} is halted. ${sentence(halt.message)}`, {
      hint: 'Run `brupop history` to see what failed.',
      exitCode: ExitCode.halted,
    });
  }
  const names = listed(pending.map(({ name }) => shortName(name)));
  const lack =
    pending.length > 0
      ? `${number(total - pending.length)} of ${counted(total, 'node')} ${state}. Still waiting for ${names}`
      : total === 0
        ? 'no node to wait for'
        : 'no controller to confirm that the nodes are up to date';
  throw new CliError(`Timed out after ${formatDuration(flags.timeout)}, with ${lack}.`, {
    hint: pending[0] ? `Run \`brupop why ${shortName(pending[0].name)}\`.` : 'Run `brupop status`.',
    exitCode: ExitCode.timedOut,
  });
}

export async function runWait(flags: WaitFlags, command: Command): Promise<void> {
  if (flags.orNewer && !flags.version) throw new CliError('--or-newer needs --version.', { exitCode: ExitCode.usage });
  const connection = await connect(command);
  if (flags.policy) await requirePolicy(connection, flags.policy);

  // A closed pipe ends the process at any moment, and that must not look like success.
  process.exitCode = ExitCode.interrupted;
  const followed = flags.timeout > 0 ? await follow(connection, flags) : undefined;
  const progress = followed ?? progressTowards(flags, summarize(await readSnapshot(connection), Date.now()));
  if (flags.output) process.stdout.write(await formatData(flags.output, progress));
  const conclusion = conclude(progress, flags);
  process.exitCode = ExitCode.ok;
  if (!flags.output) say(conclusion);
}
