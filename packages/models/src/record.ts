import * as z from 'zod';
import { AttemptTimes, Outcome, Purpose } from './attempt.ts';

export const RECORD_FORMAT = 1;

/** What one attempt leaves behind, in the log and in the history. */
export const AttemptRecord = z.object({
  format: z.literal(RECORD_FORMAT),
  id: z.string(),
  node: z.string(),
  provider_id: z.string().optional(),
  from_version: z.string(),
  to_version: z.string(),
  policy: z.string(),
  purpose: Purpose,
  outcome: Outcome,
  cause: z.string().optional(),
  message: z.string().optional(),
  times: AttemptTimes,
});
export type AttemptRecord = z.infer<typeof AttemptRecord>;
