import { phaseDurations, TIMED_PHASES } from '@brupop/controller/history/phases';
import type { AttemptRecord } from '@brupop/models/record';
import { formatCsv } from '../terminal/csv.ts';

const FIELDS = [
  'node',
  'provider_id',
  'from_version',
  'to_version',
  'policy',
  'purpose',
  'outcome',
  'cause',
  'message',
  'id',
] as const;

export function historyCsv(records: readonly AttemptRecord[]): string {
  return formatCsv([
    ['started', 'ended', ...FIELDS, ...TIMED_PHASES.map((name) => `${name}_seconds`)],
    ...records.map((record) => {
      const seconds = new Map(phaseDurations(record.times).map(({ phase, ms }) => [phase, ms / 1000]));
      return [
        record.times.started,
        record.times.ended,
        ...FIELDS.map((field) => record[field]),
        ...TIMED_PHASES.map((name) => seconds.get(name)),
      ];
    }),
  ]);
}
