import { join } from 'node:path';
import { SandboxError } from '../errors.ts';
import { runCommand } from '../system/command.ts';
import { installationRoot } from '../system/installation.ts';
import type { Values } from './values.ts';

export const DEFAULT_NAMESPACE = 'brupop-bottlerocket-aws';

/** The Helm release of each chart. */
export const RELEASES = {
  'bottlerocket-shadow': 'brupop-crd',
  'bottlerocket-update-operator': 'brupop-operator',
} as const;

export function namespaceOf({ namespace }: Values): string {
  return typeof namespace === 'string' && namespace !== '' ? namespace : DEFAULT_NAMESPACE;
}

/** The few values that the chart of the CRDs shares with the operator's. */
export function crdValues(values: Values): Values {
  const source = (values.certificates as Values | null | undefined)?.source;
  return {
    namespace: namespaceOf(values),
    apiserver_service_port: values.apiserver_service_port,
    certificates: source === undefined ? undefined : { source },
  };
}

export async function installChart(
  helm: string,
  chart: keyof typeof RELEASES,
  values: Values,
  signal: AbortSignal,
): Promise<void> {
  const args = [
    ...['upgrade', '--install', RELEASES[chart], join(installationRoot(), 'deploy', 'charts', chart)],
    ...['--namespace', namespaceOf(values), '--create-namespace', '--values', '-'],
    // The second saves most of Helm's time, and the API server validates all the same.
    ...['--force-conflicts', '--disable-openapi-validation'],
  ];
  const { code, stderr } = await runCommand(helm, args, { input: JSON.stringify(values), signal });
  if (code !== 0) throw new SandboxError(`Helm could not install ${chart}: ${stderr.replace(/^Error: /, '').trim()}`);
}
