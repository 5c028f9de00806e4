import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { DEFAULT_NAMESPACE } from '@brupop/models/names';
import { tool } from '@brupop/sandbox/tools/tools';
import { parseAllDocuments, stringify } from 'yaml';
import { GENERATED } from './chart-files.ts';

const NAMESPACE = {
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: {
    name: DEFAULT_NAMESPACE,
    // The agent mounts a socket of the host, which no stricter level allows.
    labels: { 'app.kubernetes.io/part-of': 'brupop', 'pod-security.kubernetes.io/enforce': 'privileged' },
  },
};

/** Kubernetes reads YAML 1.1, in which words such as `on` and `no` need quotes. */
export function toYaml(value: unknown): string {
  return stringify(value, { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false });
}

async function render(chart: string): Promise<unknown[]> {
  const { stdout } = await promisify(execFile)(await tool('helm'), ['template', 'brupop', chart], {
    env: { ...process.env, KUBECONFIG: '/dev/null' },
  });
  return parseAllDocuments(stdout)
    .map((document) => document.toJS() as unknown)
    .filter((object) => object !== null);
}

/** The charts with their default values, in an order that kubectl can apply. */
export async function installManifest(charts: string[]): Promise<string> {
  const objects = [NAMESPACE, ...(await Promise.all(charts.map(render))).flat()];
  return `# ${GENERATED}\n${objects.map(toYaml).join('---\n')}`;
}
