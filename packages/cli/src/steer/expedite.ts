import { type Expedite, MAX_SLOTS } from '@brupop/models/ledger';
import { Annotation } from '@brupop/models/names';
import type { Command } from 'commander';
import type { Budget } from '../arguments.ts';
import { connect, type Connection } from '../cluster/connect.ts';
import { expediteOf } from '../cluster/ledger.ts';
import { readSnapshot, type Snapshot } from '../cluster/snapshot.ts';
import { CliError, ExitCode } from '../errors.ts';
import { type PreviewInput, previewPlan, readPreviewInput } from '../plan/preview.ts';
import { reportOf } from '../plan/report.ts';
import { printPlan } from '../plan/run.ts';
import { withLedgerAnnotation } from '../plan/suppose.ts';
import { NO_LEADER } from '../status/view.ts';
import { counted, moment, sentence } from '../terminal/phrases.ts';
import { type DataFormat, formatData, say, warn } from '../terminal/print.ts';
import { expediteCaveats } from './expedite-caveats.ts';
import { annotate, ledgerTarget, requireLedger } from './requests.ts';

export interface ExpediteFlags {
  maxUnavailable: Budget;
  expires: number;
  dryRun?: boolean;
  cancel?: boolean;
  output?: DataFormat;
}

async function cancel(connection: Connection, version: string | undefined): Promise<void> {
  const current = expediteOf(await requireLedger(connection), Date.now());
  if (!current) {
    say('No version is expedited.');
    return;
  }
  if (version && version !== current.version) throw new CliError(`${current.version} is expedited, not ${version}.`);
  await annotate(connection, ledgerTarget(connection), Annotation.expedite, null);
  say(`${current.version} is no longer expedited in ${connection.context}. The usual rules hold again.`);
}

async function preview(stored: PreviewInput, expedite: Expedite, flags: ExpediteFlags): Promise<void> {
  const input = { ...stored, fleet: withLedgerAnnotation(stored.fleet, Annotation.expedite, JSON.stringify(expedite)) };
  const now = Date.now();
  await printPlan(reportOf(input, previewPlan(input, now), now), now, flags);
}

export async function runExpedite(version: string | undefined, flags: ExpediteFlags, command: Command): Promise<void> {
  if (flags.cancel) return cancel(await connect(command), version);
  if (!version) throw new CliError('Name the version to expedite, or give --cancel.', { exitCode: ExitCode.usage });
  if (flags.expires < 1000) throw new CliError('--expires has to be at least 1s.', { exitCode: ExitCode.usage });

  const connection = await connect(command);
  const ledger = await requireLedger(connection);
  const halt = ledger.data.halts[version];
  if (halt) {
    throw new CliError(`${version} is halted, and expediting does not override that. ${sentence(halt.message)}`, {
      hint: `If it is safe after all, run \`brupop resume --version ${version}\` first.`,
      exitCode: ExitCode.halted,
    });
  }

  const stored = flags.dryRun ? await readPreviewInput(connection) : undefined;
  const snapshot: Snapshot = stored
    ? { shadows: [...stored.fleet.shadows.values()], policies: stored.policies }
    : await readSnapshot(connection);
  const now = Date.now();
  const budget = flags.maxUnavailable;
  const count = 'count' in budget ? budget.count : Math.floor((snapshot.shadows.length * budget.percent) / 100);
  const maxUnavailable = Math.min(Math.max(1, count), MAX_SLOTS);
  const expedite: Expedite = { version, maxUnavailable, expires: new Date(now + flags.expires).toISOString() };

  if (stored) {
    await preview(stored, expedite, flags);
  } else {
    await annotate(connection, ledgerTarget(connection), Annotation.expedite, JSON.stringify(expedite));
    const pace = `${counted(maxUnavailable, 'node')} at a time`;
    if (flags.output) process.stdout.write(await formatData(flags.output, expedite));
    else {
      say(
        `Expedited ${version} in ${connection.context}, ${pace}, until ${moment(now + flags.expires, now)}.`,
        'Follow it with `brupop status --watch`; undo it with `brupop expedite --cancel`.',
      );
    }
    if (!snapshot.leader) warn(NO_LEADER);
  }
  for (const caveat of expediteCaveats(version, { ...snapshot, ledger }, now)) warn(caveat);
}
