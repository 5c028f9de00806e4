import { mergePatchBetween } from '@brupop/kube/merge-patch';
import { timestamp } from '@brupop/models/primitives';
import type { Report } from '@brupop/models/protocol';
import type { Shadow } from '@brupop/models/shadow';
import parse from 'semver/functions/parse.js';
import { type Decision, refuse } from './decision.ts';

export function decideReport(shadow: Shadow, report: Report, now: number): Decision {
  const { current_version, target_version, host } = shadow.status ?? {};
  const stored = host?.sequence ?? 0;
  if (report.sequence <= stored) return refuse(`report ${report.sequence} is not newer than report ${stored}`);

  const first_offered = firstOffered(report, host?.first_offered ?? {}, now);
  const status = {
    current_version: report.current_version,
    target_version: report.target_version,
    host: { ...report.host, sequence: report.sequence, ...(first_offered && { first_offered }) },
  };
  // After a gap in the sequence, a different report may still be on its way, and only a write shuts it out.
  const asIfNext = { current_version, target_version, host: host && { ...host, sequence: stored + 1 } };
  return mergePatchBetween(asIfNext, status) === undefined ? { kind: 'unchanged' } : { kind: 'write', status };
}

function firstOffered(report: Report, known: Record<string, string>, now: number): Record<string, string> | undefined {
  // A host that has just booted, or whose check fails, has not withdrawn anything.
  const offered = report.host.offered ?? Object.keys(known);
  const stamps = offered
    .filter((version) => isAbove(version, report.current_version))
    .map((version) => [version, known[version] ?? timestamp(now)] as const);
  return stamps.length > 0 ? Object.fromEntries(stamps) : undefined;
}

function isAbove(version: string, other: string): boolean {
  const [a, b] = [parse(version), parse(other)];
  return a !== null && b !== null && a.compare(b) > 0;
}
