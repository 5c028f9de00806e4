import type { Command } from 'commander';
import { connect } from '../cluster/connect.ts';
import { ExitCode } from '../errors.ts';
import { sections, table } from '../terminal/layout.ts';
import { type Line, type Span, type Tone, toned } from '../terminal/line.ts';
import { counted } from '../terminal/phrases.ts';
import { type DataFormat, printResult } from '../terminal/print.ts';
import { type Examination, examine } from './examine.ts';
import type { Level } from './finding.ts';

const TONES: Record<Level, Tone> = { ok: 'good', change: 'busy', warning: 'warn', problem: 'bad' };

function view({ runsUpstream, results }: Examination, width: number): Line[] {
  const rows = results.flatMap(({ check, level, message, advice }, index): Span[][] => [
    [check === results[index - 1]?.check ? '' : check, toned(TONES[level], level), message],
    ...(advice ? [['', '', toned('dim', advice)]] : []),
  ]);
  const tally = (level: Level): string => counted(results.filter((result) => result.level === level).length, level);
  return sections(
    runsUpstream ? ['This cluster runs upstream. Here is what a switch to brupop-ts would mean.'] : [],
    table(rows, width),
    [`${tally('problem')}, ${tally('warning')}.`],
  );
}

export async function run(output: DataFormat | undefined, command: Command): Promise<void> {
  const examination = await examine(await connect(command));
  await printResult(output, examination, view);
  if (examination.results.some(({ level }) => level === 'problem')) process.exitCode = ExitCode.failed;
}
