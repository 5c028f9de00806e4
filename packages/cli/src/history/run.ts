import { latestTime } from '@brupop/controller/history/page';
import { readHistory } from '@brupop/controller/history/read';
import type { Command } from 'commander';
import { connect } from '../cluster/connect.ts';
import { requireLabelledNode } from '../cluster/names.ts';
import { notInNamespace, readLedger } from '../cluster/snapshot.ts';
import { matchNode } from '../node-names.ts';
import { counted, listed, utc } from '../terminal/phrases.ts';
import { type DataFormat, formatData, print, say, screenWidth, warn } from '../terminal/print.ts';
import { historyCsv } from './csv.ts';
import { fleetHistoryView, nodeHistoryView } from './view.ts';

export interface HistoryFlags {
  since?: number;
  failed?: boolean;
  limit?: number;
  output?: DataFormat | 'csv';
}

const DEFAULT_LIMIT = 30;

export async function runHistory(typed: string | undefined, flags: HistoryFlags, command: Command): Promise<void> {
  const { since, failed, limit, output } = flags;
  const connection = await connect(command);
  const history = await readHistory(connection.client, connection.namespace);
  if (history.records.length === 0 && !(await readLedger(connection))) throw notInNamespace(connection);
  if (history.unreadable.length > 0) {
    const { unreadable } = history;
    warn(`Left out ${counted(unreadable.length, 'record')} that this version cannot read: ${listed(unreadable)}.`);
  }

  const recorded = [...new Set(history.records.map((record) => record.node))];
  const node = typed && (matchNode(typed, recorded) ?? (await requireLabelledNode(connection, typed)));
  const records = history.records.filter(
    (record) =>
      (!node || record.node === node) && latestTime(record) >= (since ?? 0) && (!failed || record.outcome === 'Failed'),
  );

  if (output) {
    const wanted = records.slice(limit ? -limit : 0);
    process.stdout.write(output === 'csv' ? historyCsv(wanted) : await formatData(output, wanted));
  } else if (records.length === 0) {
    const scope = `${node ? ` for ${node}` : ''}${since === undefined ? '' : ` since ${utc(since)}`}`;
    say(`No ${failed ? 'failed ' : ''}attempt is on record${scope}.`);
  } else {
    print((node ? nodeHistoryView : fleetHistoryView)(records, limit ?? DEFAULT_LIMIT, screenWidth()));
  }
}
