import { z } from 'zod';
import { validations } from '../policy-fields.ts';
import { PolicyStatus } from '../policy-status.ts';
import { POLICY_ROOT_RULES, PolicySpec } from '../policy.ts';
import type { Definition } from './definition.ts';

export const POLICIES: Definition = {
  names: {
    kind: 'BottlerocketUpdatePolicy',
    plural: 'bottlerocketupdatepolicies',
    singular: 'bottlerocketupdatepolicy',
    shortNames: ['brp'],
  },
  scope: 'Cluster',
  versions: [
    {
      name: 'v1',
      storage: true,
      schema: z
        .object({
          // A server-side apply that removes the last field leaves null, which only a default makes valid again.
          spec: PolicySpec.optional().meta({ description: 'What you ask for. Every field is optional.', default: {} }),
          status: PolicyStatus.optional().describe("Where the policy's nodes stand."),
        })
        .meta(validations(...POLICY_ROOT_RULES))
        .describe('Which version a set of Bottlerocket nodes should run, and how fast and when they may get there.'),
      columns: [
        { name: 'Phase', type: 'string', jsonPath: '.status.phase' },
        { name: 'Version', type: 'string', jsonPath: '.status.version' },
        { name: 'Updated', type: 'string', jsonPath: '.status.progress' },
        { name: 'Message', type: 'string', jsonPath: '.status.message' },
        { name: 'Priority', type: 'integer', jsonPath: '.spec.priority', priority: 1 },
        { name: 'Next Opening', type: 'string', jsonPath: '.status.nextOpening', priority: 1 },
        { name: 'Finish', type: 'string', jsonPath: '.status.estimatedFinish', priority: 1 },
        { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp', priority: 1 },
      ],
    },
  ],
};
