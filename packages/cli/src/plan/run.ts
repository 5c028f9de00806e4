import type { Command } from 'commander';
import { connect } from '../cluster/connect.ts';
import { CliError, ExitCode } from '../errors.ts';
import { type DataFormat, printResult } from '../terminal/print.ts';
import { previewPlan, readPreviewInput } from './preview.ts';
import { readPolicyFiles } from './read-policies.ts';
import { type PlanReport, reportOf } from './report.ts';
import { withPolicies } from './suppose.ts';
import { planView } from './view.ts';

export interface PlanFlags {
  filename?: string[];
  all?: boolean;
  output?: DataFormat;
}

export function printPlan(report: PlanReport, now: number, { output, all }: PlanFlags): Promise<void> {
  return printResult(output, report, (value, width) => planView(value, { now, width, all }));
}

export async function runPlan(flags: PlanFlags, command: Command): Promise<void> {
  const applied = await readPolicyFiles(flags.filename ?? []);
  const stored = await readPreviewInput(await connect(command));
  const input = { ...stored, policies: withPolicies(stored.policies, applied) };
  const now = Date.now();
  const report = reportOf(input, previewPlan(input, now), now);
  await printPlan(report, now, flags);

  const invalid = report.policies.find(
    ({ name, error }) => error && applied.some(({ metadata }) => metadata.name === name),
  );
  if (invalid)
    throw new CliError(`Policy ${invalid.name} would stop its nodes: ${invalid.error ?? ''}`, {
      exitCode: ExitCode.usage,
    });
}
