import * as z from 'zod';
import { Condition, Timestamp } from './primitives.ts';

const Counts = z.record(z.string(), z.int());

export const PolicyStatus = z.object({
  observedGeneration: z.int().optional().describe('The generation that this status was worked out from.'),
  phase: z
    .enum(['UpToDate', 'Updating', 'RollingBack', 'Waiting', 'Blocked', 'Paused', 'Halted', 'Invalid'])
    .optional()
    .describe('The rollout in one word.'),
  message: z.string().optional().describe('The rollout in one line.'),
  version: z.string().optional().describe('The newest version that the nodes are heading for, or else run.'),
  progress: z.string().optional().describe('Nodes that are up to date, out of all, such as 3/5.'),
  nodes: z.int().optional().describe('How many nodes follow this policy.'),
  upToDate: z.int().optional().describe('How many of them are up to date.'),
  states: Counts.optional().describe('Nodes by state.'),
  reasons: Counts.optional().describe('Nodes by reason.'),
  versions: Counts.optional().describe('Nodes by running version.'),
  slotHolders: z.array(z.string()).optional().describe('The nodes that hold a slot; the first twenty.'),
  haltedVersions: z.array(z.string()).optional().describe('Halted versions that concern these nodes.'),
  unreachable: z
    .array(z.string())
    .optional()
    .describe('Nodes that should roll back but do not answer; the first twenty.'),
  nextOpening: Timestamp.optional().describe('When drains may start again, if they may not now.'),
  nextClosing: Timestamp.optional().describe('When the current or next opening ends.'),
  estimatedFinish: Timestamp.optional().describe(
    'When the rollout should end, judging by the updates measured so far.',
  ),
  inForce: z
    .record(z.string(), z.string())
    .optional()
    .describe("Each setting after falling back to the controller's settings and the defaults, by its path in `spec`."),
  conditions: z.array(Condition).optional().describe('Ready, Progressing and Halted.'),
});
export type PolicyStatus = z.infer<typeof PolicyStatus>;
