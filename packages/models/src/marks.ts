import * as z from 'zod';

/** What we changed on a Node. It is written in the patch that makes the change, so it is never behind. */
export const Marks = z.object({
  /** The attempt that the marks are for. */
  attempt: z.string().optional(),
  /** With the boot to end and the version to start, so that the attempt survives the loss of shadow and ledger. */
  boot_id: z.string().optional(),
  version: z.string().optional(),
  /** `adopted` is a cordon that upstream placed and that we have taken over. */
  cordon: z.enum(['ours', 'adopted']).optional(),
  load_balancer: z.literal(true).optional(),
  /** Each autoscaler annotation that we set, with the value to put back, or null to remove it. */
  shields: z.record(z.string(), z.string().nullable()).optional(),
  taint: z.literal(true).optional(),
});
export type Marks = z.infer<typeof Marks>;
