import type { LedgerView } from '@brupop/controller/fleet/fleet';
import { crdRevision } from '@brupop/controller/fleet/small-views';
import type { Stored } from '@brupop/kube/wire';
import { POLICY_CRD, SCHEMA_REVISION, SHADOW_CRD } from '@brupop/models/names';
import type { V1CustomResourceDefinition, V1Deployment } from '@kubernetes/client-node';
import { coerce, lt } from 'semver';
import { pauseOf } from '../cluster/ledger.ts';
import { sentence } from '../terminal/phrases.ts';
import { type Finding, ok, problem, warning } from './finding.ts';

export type Definition = Stored<V1CustomResourceDefinition>;
export type Deployment = Stored<V1Deployment>;

export function checkKubernetes(gitVersion: string): Finding[] {
  const version = coerce(gitVersion);
  return version && lt(version, '1.30.0')
    ? [problem(`${gitVersion} does not tell the apiserver which node a token is from.`, 'Upgrade to 1.30 or later.')]
    : [ok(gitVersion)];
}

export function checkDefinitions(shadows: Definition | undefined, policies: Definition | undefined): Finding[] {
  const advice = 'Apply the install manifest, or upgrade the chart bottlerocket-shadow.';
  const findings = Object.entries({ [SHADOW_CRD]: shadows, [POLICY_CRD]: policies }).flatMap(([name, definition]) => {
    if (!definition) return [problem(`${name} is not installed.`, advice)];
    if (definition.metadata.deletionTimestamp) return [problem(`${name} is being deleted.`)];
    return crdRevision(definition) >= SCHEMA_REVISION
      ? []
      : [problem(`${name} is older than this version of brupop-ts.`, advice)];
  });
  return findings.length > 0 ? findings : [ok('Both are installed and current.')];
}

export function checkDeployment(deployment: Deployment | undefined, namespace: string): Finding[] {
  if (!deployment) {
    return [
      problem(`It is not installed in ${namespace}.`, 'If the operator is in another namespace, name that with -n.'),
    ];
  }
  const wanted = deployment.spec?.replicas ?? 1;
  const ready = deployment.status?.readyReplicas ?? 0;
  if (wanted === 0) return [problem('It is scaled to 0.')];
  const message = `${ready} of ${wanted} ${wanted === 1 ? 'pod is' : 'pods are'} ready.`;
  const advice = `Run \`kubectl describe pods -n ${namespace}\`.`;
  return [ready >= wanted ? ok(message) : (ready === 0 ? problem : warning)(message, advice)];
}

export function checkLeader(leader: string | undefined, ledger: LedgerView | undefined): Finding[] {
  const pause = pauseOf(ledger);
  const resume = 'Run `brupop resume` when it is safe to go on.';
  return [
    ...(leader ? [] : [problem('No controller leads, so nothing is updated.', "Read the controller's log.")]),
    ...(pause === undefined ? [] : [warning(sentence(`Updates are paused: ${pause || 'no reason given'}`), resume)]),
    ...Object.entries(ledger?.data.halts ?? {}).map(([version, { message }]) =>
      warning(sentence(`${version} is halted: ${message}`), resume),
    ),
  ];
}
