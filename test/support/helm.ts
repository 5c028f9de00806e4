import type { Json } from '@brupop/kube/wire';
import { runCommand } from '@brupop/sandbox/system/command';
import { tool } from '@brupop/sandbox/tools/tools';
import type { V1ClusterRole, V1Deployment } from '@kubernetes/client-node';
import { parseAllDocuments } from 'yaml';

export const SHADOW_CHART = 'deploy/charts/bottlerocket-shadow';
export const OPERATOR_CHART = 'deploy/charts/bottlerocket-update-operator';

export type Rendered = Json<V1Deployment & Pick<V1ClusterRole, 'rules'>> & { kind: string; metadata: { name: string } };

/** Values as text are given to Helm as they are. Throws Helm's message. */
export async function renderText(values: object | string = {}, chart = OPERATOR_CHART): Promise<string> {
  const { code, stdout, stderr } = await runCommand(
    await tool('helm'),
    ['template', 'brupop', chart, '--values', '-'],
    {
      input: typeof values === 'string' ? values : JSON.stringify(values),
      env: { ...process.env, KUBECONFIG: '/dev/null' },
    },
  );
  if (code !== 0) throw new Error(stderr);
  return stdout;
}

export function parseManifest(text: string): Rendered[] {
  return parseAllDocuments(text, { version: '1.1' })
    .map((document) => document.toJS() as Rendered | null)
    .filter((object) => object !== null);
}

export async function render(values?: object | string, chart?: string): Promise<Rendered[]> {
  return parseManifest(await renderText(values, chart));
}

export function named(objects: Rendered[], kind: string, name: string): Rendered {
  const found = objects.find((object) => object.kind === kind && object.metadata.name === name);
  if (!found) throw new Error(`no ${kind} ${name}`);
  return found;
}

export function workload(objects: Rendered[], program: string) {
  const kind = program === 'agent' ? 'DaemonSet' : 'Deployment';
  const object = named(objects, kind, program === 'controller' ? 'brupop-controller-deployment' : `brupop-${program}`);
  const { metadata, spec } = object.spec!.template;
  const container = spec!.containers[0]!;
  const env = Object.fromEntries(container.env!.map(({ name, value, valueFrom }) => [name, value ?? valueFrom]));
  return { object, metadata: metadata!, pod: spec!, container, env };
}
