import { isDeepStrictEqual } from 'node:util';

type Fields = Record<string, unknown>;

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Compares as the API server would store them: in any key order, and without keys that are undefined. */
function isSameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object') return false;
  return isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));
}

/**
 * The JSON merge patch (RFC 7386) that turns `from` into `to`, or undefined if they are the same. A merge patch cannot
 * store a null, so null, undefined and absent all mean the same.
 */
export function mergePatchBetween(from: object | null | undefined, to: object): Fields | undefined {
  const [before, after] = [(from ?? {}) as Fields, to as Fields];
  const changes: [string, unknown][] = [];
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const old = Object.hasOwn(before, key) ? (before[key] ?? null) : null;
    const value = Object.hasOwn(after, key) ? (after[key] ?? null) : null;
    if (isFields(old) && isFields(value)) {
      const nested = old === value ? undefined : mergePatchBetween(old, value);
      if (nested !== undefined) changes.push([key, nested]);
    } else if (!isSameJson(old, value)) {
      changes.push([key, value]);
    }
  }
  return changes.length === 0 ? undefined : Object.fromEntries(changes);
}
