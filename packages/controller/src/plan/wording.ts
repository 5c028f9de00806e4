import type { PodView } from '../fleet/fleet.ts';

export const MAX_NAMED = 3;

/** "a, b, c and 4 more" */
export function listSome(names: readonly string[]): string {
  const rest = names.length - MAX_NAMED;
  return names.slice(0, MAX_NAMED).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export function qualifiedName(object: Pick<PodView, 'namespace' | 'name'>): string {
  return `${object.namespace}/${object.name}`;
}

/** RFC 3339 without fractions. */
export function wholeSeconds(epochMs: number): string {
  return new Date(Math.ceil(epochMs / 1000) * 1000).toISOString().replace('.000', '');
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
