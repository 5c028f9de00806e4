import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { type AnyShadow, convertShadow, SHADOW_V1, SHADOW_V2, V2_FIELDS_ANNOTATION } from './conversion.ts';
import { State } from './shadow.ts';
import { ShadowV1Spec, ShadowV1Status, StateV1 } from './shadow-v1.ts';

const some = (fields: Record<string, fc.Arbitrary<unknown>>) =>
  fc.record<Record<string, unknown>>(fields, { requiredKeys: [], noNullPrototype: true });
const version = fc.constantFrom('1.20.0', '1.31.0-rc.1');
const time = fc.constantFrom(null, '2027-01-02T03:04:05.123456789+00:00');
const words = fc.dictionary(fc.constantFrom('a', 'example.com/b'), fc.string(), { minKeys: 1, noNullPrototype: true });
const metadata = some({ name: fc.constant('brs-a'), labels: words, annotations: words });

const specFields = { version: fc.option(version), state_transition_timestamp: time };
const statusFields = { current_version: version, target_version: version };
const v1Spec = some({ ...specFields, state: fc.constantFrom(...StateV1.options) });
const v1Status = some({ ...statusFields, current_state: fc.constantFrom(...StateV1.options) });
const v2Spec = some({
  ...specFields,
  state: fc.constantFrom(...State.options),
  previous_version: version,
  permit: fc.constant({ attempt: 'a', node_uid: 'n', boot_id: 'b', resend_after_ms: 1 }),
  from_a_later_release: fc.string(),
});
const v2Status = some({
  ...statusFields,
  current_state: fc.constantFrom(...State.options),
  crash_count: fc.nat(2),
  state_transition_failure_timestamp: time,
  message: fc.string({ unit: 'grapheme' }),
  claim: fc.constant({ attempt: 'a', boot_id: 'b', stage: 'Claimed', time: 't' }),
});
const shadows = (apiVersion: string, spec: fc.Arbitrary<unknown>, status: fc.Arbitrary<unknown>) =>
  fc
    .tuple(metadata, some({ spec, status: fc.option(status) }))
    .map(([metadata, rest]): AnyShadow => ({ apiVersion, kind: 'BottlerocketShadow', metadata, ...rest }));
const [v1s, v2s] = [shadows(SHADOW_V1, v1Spec, v1Status), shadows(SHADOW_V2, v2Spec, v2Status)];

const down = (shadow: AnyShadow) => convertShadow(structuredClone(shadow), SHADOW_V1);
const up = (shadow: AnyShadow) => convertShadow(structuredClone(shadow), SHADOW_V2);
const holds = <T>(arbitrary: fc.Arbitrary<T>, check: (value: T) => void) =>
  fc.assert(fc.property(arbitrary, check), { numRuns: 400 });

describe('a round trip loses nothing', () => {
  test('from v2', () => holds(v2s, (shadow) => expect(up(down(shadow))).toEqual(shadow)));
  test('from v1', () => holds(v1s, (shadow) => expect(down(up(shadow))).toEqual(shadow)));
});

test('v1 shows only what its schema has, so Kubernetes prunes nothing', () => {
  holds(v2s, (shadow) => {
    const { spec, status } = down(shadow);
    ShadowV1Spec.partial().strict().optional().parse(spec);
    ShadowV1Status.strict().nullish().parse(status);
  });
});

describe.each([
  ['spec', v1Spec, ['permit', 'previous_version', 'from_a_later_release']],
  ['status', v1Status, ['claim', 'message', 'state_transition_failure_timestamp']],
] as const)('replacing the %s through v1', (section, edits, v2Only) => {
  test('reads back as written, and keeps what v1 cannot see', () => {
    holds(fc.tuple(v2s, edits), ([shadow, edit]) => {
      const stored = up({ ...down(shadow), [section]: edit });
      const other = section === 'spec' ? 'status' : 'spec';
      expect(down(stored)[section]).toEqual(edit);
      expect(stored[other]).toEqual(shadow[other]);
      for (const field of v2Only) expect(stored[section]![field]).toEqual(shadow[section]?.[field]);
    });
  });
});

test('states map as upstream maps them', () => {
  const v1 = { apiVersion: SHADOW_V1, spec: { state: 'StagedUpdate' }, status: { current_state: 'PerformedUpdate' } };
  expect(up(v1)).toMatchObject({
    spec: { state: 'StagedAndPerformedUpdate' },
    status: { current_state: 'StagedAndPerformedUpdate', crash_count: 0 },
  });
  const spec = { state: 'StagedAndPerformedUpdate' };
  expect(down({ apiVersion: SHADOW_V2, spec, status: { current_state: 'ErrorReset' } })).toMatchObject({
    spec: { state: 'StagedUpdate' },
    status: { current_state: 'MonitoringUpdate' },
  });
});

test('clearing the status through v1 keeps an open claim', () => {
  const claim = { attempt: 'a', boot_id: 'b', stage: 'Claimed', time: 't' };
  const shown = down({ apiVersion: SHADOW_V2, status: { current_state: 'Idle', claim } });
  expect(up({ ...shown, status: null }).status).toEqual({ claim });
});

test.each(['{', '[]', '{"spec":{"permit":7}}'])('the damaged annotation %s refuses the write', (text) => {
  const shadow = { apiVersion: SHADOW_V1, metadata: { annotations: { [V2_FIELDS_ANNOTATION]: text } } };
  expect(() => up(shadow)).toThrow(`the annotation ${V2_FIELDS_ANNOTATION} must be left as it was read`);
});

test('an unknown version is named', () => {
  expect(() => convertShadow({ apiVersion: SHADOW_V2 }, 'x/v3')).toThrow('x/v3 is neither');
});
