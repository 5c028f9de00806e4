import type { LedgerView } from '@brupop/controller/fleet/fleet';
import { pauseOf } from '@brupop/controller/plan/context';
import { Annotation } from '@brupop/models/names';
import type { Policy } from '@brupop/models/policy';

export interface ResumeFlags {
  policy?: string;
  version?: string;
}

export interface Resumption {
  /** One run lifts one kind of stop, so that nobody ends a halt while meaning to lift a pause. */
  lift: { kind: 'nothing' } | { kind: 'pause'; policy?: string } | { kind: 'halts'; versions: string[] };
  /** Every stop that is left, each with the way to lift it. */
  remaining: string[];
}

const hasPauseAnnotation = ({ metadata }: Policy): boolean => metadata.annotations?.[Annotation.paused] !== undefined;

export function stillHalted(version: string): string {
  return `${version} is still halted; \`brupop resume --version ${version}\` ends that.`;
}

function choose({ policy, version }: ResumeFlags, ledger: LedgerView, policies: readonly Policy[]): Resumption['lift'] {
  const halted = Object.keys(ledger.data.halts);
  if (policy) {
    const paused = policies.some((each) => each.metadata.name === policy && hasPauseAnnotation(each));
    return paused ? { kind: 'pause', policy } : { kind: 'nothing' };
  }
  if (version) return halted.includes(version) ? { kind: 'halts', versions: [version] } : { kind: 'nothing' };
  if (pauseOf(ledger) !== undefined) return { kind: 'pause' };
  // A halt that holds up no node now is an old one, and not what is meant.
  const current = halted.filter((each) => policies.some(({ status }) => status?.haltedVersions?.includes(each)));
  // Whoever paused a policy and forgot --policy does not mean to end a halt.
  return halted.length > 0 && !policies.some(hasPauseAnnotation)
    ? { kind: 'halts', versions: current.length > 0 ? current : halted }
    : { kind: 'nothing' };
}

export function chooseResumption(flags: ResumeFlags, ledger: LedgerView, policies: readonly Policy[]): Resumption {
  const lift = choose(flags, ledger, policies);
  const liftsPause = (policy?: string): boolean => lift.kind === 'pause' && lift.policy === policy;
  const remaining: string[] = [];
  if (pauseOf(ledger) !== undefined && !liftsPause()) {
    remaining.push('The whole cluster is still paused; `brupop resume` lifts that.');
  }
  for (const policy of policies) {
    const { name } = policy.metadata;
    if (hasPauseAnnotation(policy) && !liftsPause(name)) {
      remaining.push(`Policy ${name} is still paused; \`brupop resume --policy ${name}\` lifts that.`);
    }
    if (policy.spec?.paused) remaining.push(`Policy ${name} has \`paused: true\` in its spec; change it there.`);
  }
  for (const version of Object.keys(ledger.data.halts)) {
    if (lift.kind === 'halts' && lift.versions.includes(version)) continue;
    remaining.push(stillHalted(version));
  }
  return { lift, remaining };
}
