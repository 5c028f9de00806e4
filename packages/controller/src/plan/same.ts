/** Equal once stored as JSON by Kubernetes, which keeps neither key order nor null and undefined fields. */
export function sameWhenStored(a: unknown, b: unknown): boolean {
  if (a === b || (a == null && b == null)) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  const [left, right] = [a as Record<string, unknown>, b as Record<string, unknown>];
  for (const key in left) {
    if (!sameWhenStored(left[key], right[key])) return false;
  }
  for (const key in right) {
    if (right[key] != null && !(key in left)) return false;
  }
  return true;
}
