import * as z from 'zod';

export const VERSION_PATTERN =
  /^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$/;

/** Semver without a `v`. */
export const Version = z.string().max(64).regex(VERSION_PATTERN, 'must be a version such as 1.31.0');

/** RFC 3339. A plain string, because upstream writes nine fractional digits and `+00:00`. */
export const Timestamp = z.string().max(64);

export function timestamp(epochMs: number): string {
  return new Date(epochMs).toISOString();
}

export const Condition = z.object({
  type: z.string().describe('What the condition is about.'),
  status: z.enum(['True', 'False', 'Unknown']).describe('Whether it holds.'),
  reason: z.string().describe('Why, in one word.'),
  message: z.string().describe('Why, in a sentence.'),
  lastTransitionTime: Timestamp.describe('When `status` last changed.'),
  observedGeneration: z.int().optional().describe('The generation that this condition was worked out from.'),
});
export type Condition = z.infer<typeof Condition>;

/** The part of Kubernetes' object metadata that we read from stored objects. */
export interface Metadata {
  name: string;
  namespace?: string;
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string; controller?: boolean }[];
}
