import { compareVersions } from '@brupop/controller/plan/versions';
import type { RollbackRequest } from '@brupop/models/ledger';
import { Annotation } from '@brupop/models/names';
import type { Command } from 'commander';
import { connect } from '../cluster/connect.ts';
import { CliError, ExitCode } from '../errors.ts';
import { shortName } from '../node-names.ts';
import { previewPlan, readPreviewInput } from '../plan/preview.ts';
import { reportOf } from '../plan/report.ts';
import { printPlan } from '../plan/run.ts';
import { withLedgerAnnotation } from '../plan/suppose.ts';
import { reasonsView } from '../status/reasons-view.ts';
import { paragraph, sections } from '../terminal/layout.ts';
import { counted, listed } from '../terminal/phrases.ts';
import { type DataFormat, printResult } from '../terminal/print.ts';
import { ledgerTarget, request, requireLedger } from './requests.ts';

export interface RollbackFlags extends RollbackRequest {
  dryRun?: boolean;
  output?: DataFormat;
}

export async function runRollback(flags: RollbackFlags, command: Command): Promise<void> {
  const { from, to } = flags;
  if (compareVersions(to, from) >= 0) {
    throw new CliError(`--to has to be older than --from, and ${to} is not older than ${from}.`, {
      hint: 'To go forward in a hurry, use `brupop expedite`.',
      exitCode: ExitCode.usage,
    });
  }
  const connection = await connect(command);
  if ((await requireLedger(connection)).data.halts[to]) {
    throw new CliError(`${to} is halted too, so no node would go there.`, {
      hint: `Choose another version, or run \`brupop resume --version ${to}\` first.`,
      exitCode: ExitCode.halted,
    });
  }

  const stored = await readPreviewInput(connection);
  const annotation = JSON.stringify({ from, to } satisfies RollbackRequest);
  const input = { ...stored, fleet: withLedgerAnnotation(stored.fleet, Annotation.rollback, annotation) };
  const now = Date.now();
  const plan = previewPlan(input, now);
  const onVersion = [...plan.verdicts.values()].filter(
    ({ node, current }) => current === from || stored.fleet.ledger.data.slots[node.uid]?.version === from,
  );
  if (onVersion.length === 0) {
    const running = [...new Set([...plan.verdicts.values()].flatMap(({ current }) => current ?? []))];
    throw new CliError(`No node runs ${from}. The nodes run ${listed(running, 6) || 'no known version'}.`, {
      hint: "To keep a version out, add it to the policy's `version.deny`.",
    });
  }

  const whole = reportOf(input, plan, now);
  if (flags.dryRun) return printPlan(whole, now, flags);
  await request(connection, ledgerTarget(connection), Annotation.rollback, annotation);

  const names = onVersion.map(({ node }) => shortName(node.name));
  const held = whole.nodes.filter(
    (node) => node.version === from && (node.class === 'blocked' || node.class === 'failed'),
  );
  await printResult(flags.output, whole, (_report, width) =>
    sections(
      paragraph(
        `Halted ${from} in ${connection.context}. ${counted(names.length, 'node')} will go back to ${to}: ${listed(names)}.`,
        width,
      ),
      held.length > 0 ? ['These cannot start yet:', ...reasonsView(held, width)] : [],
      paragraph('Follow it with `brupop status --watch`.', width),
    ),
  );
}
