import { createHash } from 'node:crypto';
import { collectionPath, objectPath, Resources } from '@brupop/kube/paths';
import { GROUP } from '@brupop/models/names';
import type { Metadata } from '@brupop/models/primitives';
import { AttemptRecord } from '@brupop/models/record';

// The history is a ring of pages. Each is a ConfigMap with one key per record, so adding one touches no other.

export interface Ring {
  pages: number;
  /** A page takes records until it holds this much. etcd rewrites all of it for each write. */
  pageBytes: number;
}

/** 16 MiB: about 28,000 records, or five rollouts of 5,000 nodes. */
export const DEFAULT_RING: Ring = { pages: 256, pageBytes: 64 * 1024 };

export const HISTORY_LABEL = `${GROUP}/history`;
/** Rises by one for each new page, and never wraps. */
export const SEQUENCE_ANNOTATION = `${GROUP}/sequence`;
/** The latest time in any of the page's records, in epoch milliseconds. */
export const LATEST_ANNOTATION = `${GROUP}/latest`;

const MAX_MESSAGE_LENGTH = 1024;

export interface StoredPage {
  metadata: Metadata;
  data?: Record<string, string>;
}

export function pagesPath(namespace: string): string {
  return collectionPath(Resources.configMaps, namespace);
}

export function pagePath(namespace: string, name: string): string {
  return objectPath(Resources.configMaps, name, namespace);
}

export function pageName(sequence: number, ring: Ring): string {
  return `brupop-history-${sequence % ring.pages}`;
}

/** Undefined for a ConfigMap that is not one of our pages, whatever its name. */
export function sequenceOf({ metadata }: StoredPage): number | undefined {
  const text = metadata.annotations?.[SEQUENCE_ANNOTATION] ?? '';
  return metadata.labels?.[HISTORY_LABEL] !== undefined && /^\d{1,15}$/.test(text) ? Number(text) : undefined;
}

/** An id may hold characters that a ConfigMap's key may not. */
export function recordKey(id: string): string {
  return createHash('sha256').update(id).digest('hex').slice(0, 20);
}

/** The fields in the order of the schema, whoever built the record. */
export function canonicalRecord(record: AttemptRecord): AttemptRecord {
  return AttemptRecord.parse({ ...record, message: record.message?.slice(0, MAX_MESSAGE_LENGTH) });
}

export function parseRecord(text: string): AttemptRecord | undefined {
  try {
    return AttemptRecord.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

export function latestTime({ times }: AttemptRecord): number {
  return Math.max(0, ...Object.values(times).map((time) => Date.parse(time) || 0));
}
