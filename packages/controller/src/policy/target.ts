import semver from 'semver';
import { PolicyError } from './errors.ts';
import type { VersionTarget } from './rules.ts';

export function parseVersion(text: string): string {
  const version = semver.clean(text.toLowerCase());
  if (version === null) throw new PolicyError(`${JSON.stringify(text)} is not a version such as 1.31.0`);
  return version;
}

export function parseTarget(text: string): VersionTarget {
  // Helm and Flux put a comma between the two ends of a range.
  const range = text.toLowerCase().replaceAll(',', ' ').trim().replace(/ +/g, ' ');
  if (range === 'latest') return { kind: 'latest' };
  const version = semver.clean(range);
  if (version !== null) return { kind: 'exact', version };
  // semver reads an empty alternative, as in "1.31 ||", as every version.
  if (semver.validRange(range) === null || range.split('||').some((alternative) => alternative.trim() === '')) {
    throw new PolicyError(`${JSON.stringify(text)} is not latest, a version such as 1.31.0, or a range such as ~1.31`);
  }
  if (semver.minVersion(range) === null)
    throw new PolicyError(`no version can be in the range ${JSON.stringify(text)}`);
  return { kind: 'range', range };
}
