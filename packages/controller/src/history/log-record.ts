import type { AttemptRecord } from '@brupop/models/record';
import { createLogger } from '@brupop/runtime/log';
import { canonicalRecord } from './page.ts';

export const RECORD_MESSAGE = 'attempt recorded';

/** Log pipelines rely on this line, so neither the formatter nor the level filter applies to it. */
export function recordLogger(output?: Parameters<typeof createLogger>[2]): (record: AttemptRecord) => void {
  const log = createLogger('controller', { LOGGING_FORMATTER: 'json' }, output);
  return (record) => log.info({ record: canonicalRecord(record) }, RECORD_MESSAGE);
}
