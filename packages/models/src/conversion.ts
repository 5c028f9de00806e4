import * as z from 'zod';
import { GROUP } from './names.ts';
import { ShadowSpec, ShadowStatus } from './shadow.ts';
import { ShadowV1Spec, ShadowV1Status } from './shadow-v1.ts';

export const SHADOW_V1 = `${GROUP}/v1`;
export const SHADOW_V2 = `${GROUP}/v2`;

/** On a v1 shadow, and never stored: the fields that only v2 has, as JSON. */
export const V2_FIELDS_ANNOTATION = `${GROUP}/v2-fields`;

/** On a v2 shadow: which of `spec` and `status` v1 set to `PerformedUpdate` rather than `StagedUpdate`. */
export const V1_PERFORMED_ANNOTATION = `${GROUP}/v1-performed-update`;

type Fields = Record<string, unknown>;

/** Any part may be missing: server-side apply has fragments converted. */
export interface AnyShadow {
  apiVersion: string;
  metadata?: { annotations?: Record<string, string>; [field: string]: unknown };
  spec?: Fields | null;
  status?: Fields | null;
  [field: string]: unknown;
}

export class ConversionError extends Error {
  override name = 'ConversionError';
}

interface Section {
  name: 'spec' | 'status';
  stateField: string;
  v1Fields: string[];
  /** The v2-only fields of a section that began in v1. */
  initial: Fields;
}

const SECTIONS: Section[] = [
  { name: 'spec', stateField: 'state', v1Fields: Object.keys(ShadowV1Spec.shape), initial: {} },
  {
    name: 'status',
    stateField: 'current_state',
    v1Fields: Object.keys(ShadowV1Status.shape),
    initial: { crash_count: 0 },
  },
];

/** Kubernetes does not validate what a conversion returns, and anybody who edits through v1 can edit the annotation. */
const Carried = z.object({ spec: ShadowSpec.partial().optional(), status: ShadowStatus.optional() });
type Carried = Partial<Record<Section['name'], Fields>>;

/** Loses nothing on a round trip, and an edit made in between wins over what was carried along. */
export function convertShadow(shadow: AnyShadow, apiVersion: string): AnyShadow {
  const unknown = [shadow.apiVersion, apiVersion].find((version) => version !== SHADOW_V1 && version !== SHADOW_V2);
  if (unknown !== undefined) throw new ConversionError(`${unknown} is neither ${SHADOW_V1} nor ${SHADOW_V2}`);
  if (shadow.apiVersion === apiVersion) return shadow;
  return apiVersion === SHADOW_V1 ? toV1(shadow) : toV2(shadow);
}

/** Never fails, whatever is stored: the API server would ask again ten times a second. */
function toV1(shadow: AnyShadow): AnyShadow {
  const performed = shadow.metadata?.annotations?.[V1_PERFORMED_ANNOTATION]?.split(',') ?? [];
  const converted: AnyShadow = { ...shadow, apiVersion: SHADOW_V1 };
  const carried: Carried = {};
  for (const { name, stateField, v1Fields, initial } of SECTIONS) {
    const section = shadow[name];
    if (section == null) continue;
    const shared = pick(section, (field) => v1Fields.includes(field));
    const rest = pick(section, (field) => !v1Fields.includes(field));
    if (section[stateField] === 'StagedAndPerformedUpdate') {
      shared[stateField] = performed.includes(name) ? 'PerformedUpdate' : 'StagedUpdate';
    } else if (section[stateField] === 'ErrorReset') {
      shared[stateField] = 'MonitoringUpdate';
      rest[stateField] = 'ErrorReset';
    }
    converted[name] = shared;
    if (JSON.stringify(rest) !== JSON.stringify(initial)) carried[name] = rest;
  }
  return annotated(converted, V2_FIELDS_ANNOTATION, Object.keys(carried).length > 0 ? JSON.stringify(carried) : '');
}

function toV2(shadow: AnyShadow): AnyShadow {
  const carried = carriedBy(shadow);
  const converted: AnyShadow = { ...shadow, apiVersion: SHADOW_V2 };
  const performed: string[] = [];
  for (const { name, stateField, v1Fields, initial } of SECTIONS) {
    const section = shadow[name];
    const rest = pick(carried[name] ?? initial, (field) => !v1Fields.includes(field));
    // Clearing the status through v1 clears what v1 shows. It must not clear, say, an open claim.
    if (section == null && (carried[name] === undefined || Object.keys(rest).length === 0)) continue;
    const merged = { ...section, ...rest };
    const state = section?.[stateField];
    if (state === 'PerformedUpdate') performed.push(name);
    if (state === 'PerformedUpdate' || state === 'StagedUpdate') merged[stateField] = 'StagedAndPerformedUpdate';
    if (state === 'MonitoringUpdate' && carried[name]?.[stateField] === 'ErrorReset') merged[stateField] = 'ErrorReset';
    converted[name] = merged;
  }
  return annotated(converted, V1_PERFORMED_ANNOTATION, performed.join(','));
}

function carriedBy(shadow: AnyShadow): Carried {
  const text = shadow.metadata?.annotations?.[V2_FIELDS_ANNOTATION];
  if (text === undefined) return {};
  try {
    const carried: unknown = JSON.parse(text);
    Carried.parse(carried);
    return carried as Carried;
  } catch (cause) {
    const problem = cause instanceof z.ZodError ? z.prettifyError(cause).replace(/\s+/g, ' ') : 'it is not JSON';
    throw new ConversionError(`the annotation ${V2_FIELDS_ANNOTATION} must be left as it was read: ${problem}`);
  }
}

function pick<Value>(fields: Record<string, Value>, wanted: (field: string) => boolean): Record<string, Value> {
  return Object.fromEntries(Object.entries(fields).filter(([field]) => wanted(field)));
}

/** Takes off both of our annotations, then puts on the one given, unless its value is empty. */
function annotated(shadow: AnyShadow, name: string, value: string): AnyShadow {
  if (shadow.metadata === undefined && value === '') return shadow;
  const { annotations: before = {}, ...metadata } = shadow.metadata ?? {};
  const annotations = pick(before, (key) => key !== V2_FIELDS_ANNOTATION && key !== V1_PERFORMED_ANNOTATION);
  if (value !== '') annotations[name] = value;
  return { ...shadow, metadata: Object.keys(annotations).length > 0 ? { ...metadata, annotations } : metadata };
}
