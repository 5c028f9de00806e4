import type { Command } from 'commander';
import { connect, type Connection } from '../cluster/connect.ts';
import { readSnapshot } from '../cluster/snapshot.ts';
import { type DataFormat, formatData, printResult } from '../terminal/print.ts';
import { StatusDisplay } from './display.ts';
import { summarize } from './summary.ts';
import { statusView } from './view.ts';

export interface StatusFlags {
  watch?: boolean;
  all?: boolean;
  output?: DataFormat;
}

async function watchStatus(connection: Connection, { all, output }: StatusFlags): Promise<void> {
  const { followSnapshots } = await import('../cluster/follow.ts');
  const display = new StatusDisplay(all);
  let lastDocument = '';
  for await (const snapshot of followSnapshots(connection)) {
    const now = Date.now();
    const summary = summarize(snapshot, now);
    if (!output) {
      display.show(summary, now);
      continue;
    }
    const document = await formatData(output, summary);
    if (document !== lastDocument) process.stdout.write(output === 'yaml' ? `---\n${document}` : document);
    lastDocument = document;
  }
}

export async function runStatus(flags: StatusFlags, command: Command): Promise<void> {
  const connection = await connect(command);
  if (flags.watch) return watchStatus(connection, flags);
  const snapshot = await readSnapshot(connection);
  const now = Date.now();
  await printResult(flags.output, summarize(snapshot, now), (summary, width) =>
    statusView(summary, { now, width, all: flags.all }),
  );
}
