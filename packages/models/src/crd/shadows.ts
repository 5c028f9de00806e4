import { z } from 'zod';
import { APISERVER_SERVICE, DEFAULT_NAMESPACE } from '../names.ts';
import { ShadowV1Spec, ShadowV1Status } from '../shadow-v1.ts';
import { SHADOW_KIND, ShadowSpec, ShadowStatus } from '../shadow.ts';
import type { Column, Definition } from './definition.ts';

const V1_COLUMNS: Column[] = [
  { name: 'State', type: 'string', jsonPath: '.status.current_state' },
  { name: 'Version', type: 'string', jsonPath: '.status.current_version' },
  { name: 'Target State', type: 'string', jsonPath: '.spec.state' },
  { name: 'Target Version', type: 'string', jsonPath: '.spec.version' },
];

const V2_COLUMNS: Column[] = [
  ...V1_COLUMNS,
  { name: 'Crash Count', type: 'integer', jsonPath: '.status.crash_count' },
  { name: 'Reason', type: 'string', jsonPath: '.status.reason' },
  { name: 'Message', type: 'string', jsonPath: '.status.message' },
  { name: 'Policy', type: 'string', jsonPath: '.status.policy', priority: 1 },
];

function shadowSchema(spec: z.ZodType, status: z.ZodType): z.ZodType {
  return z
    .object({
      spec: spec.describe('What the controller asks of the node.'),
      status: status.nullable().optional().describe('Where the node stands.'),
    })
    .describe('The update state of one Bottlerocket node. The operator creates, writes and deletes it.');
}

export const SHADOWS: Definition = {
  names: { kind: SHADOW_KIND, plural: 'bottlerocketshadows', singular: 'bottlerocketshadow', shortNames: ['brs'] },
  scope: 'Namespaced',
  conversion: {
    strategy: 'Webhook',
    webhook: {
      conversionReviewVersions: ['v1'],
      // No caBundle: it is kept current in the cluster, and applying this again must not undo that.
      clientConfig: {
        service: { name: APISERVER_SERVICE, namespace: DEFAULT_NAMESPACE, path: '/crdconvert', port: 443 },
      },
    },
  },
  versions: [
    { name: 'v2', storage: true, schema: shadowSchema(ShadowSpec, ShadowStatus), columns: V2_COLUMNS },
    { name: 'v1', storage: false, schema: shadowSchema(ShadowV1Spec, ShadowV1Status), columns: V1_COLUMNS },
  ],
};
