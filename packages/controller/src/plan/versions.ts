import { LRUCache } from 'lru-cache';
import satisfies from 'semver/functions/satisfies.js';
import parse from 'semver/functions/parse.js';
import type SemVer from 'semver/classes/semver.js';
import type { VersionTarget } from '../policy/rules.ts';
import { memoize } from './memo.ts';

const parsed = new LRUCache<string, SemVer | false>({ max: 1000, memoMethod: (text) => parse(text) ?? false });

/** Text that is no version sorts lowest, so that a wrong report cannot stop the planner. */
export function compareVersions(a: string, b: string): number {
  if (a === b) return 0;
  const [left, right] = [parsed.memo(a), parsed.memo(b)];
  return left && right ? left.compare(right) : Number(left !== false) - Number(right !== false);
}

export function newestFirst(versions: Iterable<string>): string[] {
  return [...new Set(versions)].sort((a, b) => compareVersions(b, a));
}

export function withoutPrefix(version: string): string {
  return version.trim().replace(/^v/i, '');
}

const inRange = memoize(
  (target: { range: string }) =>
    new LRUCache<string, boolean>({ max: 1000, memoMethod: (version) => satisfies(version, target.range) }),
);

export function meetsTarget(version: string, target: VersionTarget): boolean {
  switch (target.kind) {
    case 'latest':
      return true;
    case 'exact':
      return version === target.version;
    case 'range':
      return inRange(target).memo(version);
  }
}
