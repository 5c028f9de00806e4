import type { PodView } from '@brupop/controller/fleet/fleet';
import { podView, UNFINISHED_PODS, type WirePod } from '@brupop/controller/fleet/pod-view';
import { upstreamSettings } from '@brupop/controller/upstream/settings';
import { readUpstreamTemplates, runsUpstream } from '@brupop/controller/upstream/templates';
import { hasCode } from '@brupop/kube/errors';
import { collectionPath, objectPath, type Resource, Resources } from '@brupop/kube/paths';
import type { Stored } from '@brupop/kube/wire';
import * as Names from '@brupop/models/names';
import { errorText } from '@brupop/runtime/errors';
import type { V1PodDisruptionBudget } from '@kubernetes/client-node';
import type { Connection } from '../cluster/connect.ts';
import { readNodes, readShadows } from '../cluster/inventory.ts';
import { readLeader, readLedger } from '../cluster/snapshot.ts';
import { checkCertificates } from './certificates.ts';
import { checkCoverage } from './coverage.ts';
import { differences, settingsToKeep } from './differences.ts';
import { type Finding, ok, problem, type Result, warning } from './finding.ts';
import {
  checkDefinitions,
  checkDeployment,
  checkKubernetes,
  checkLeader,
  type Definition,
  type Deployment,
} from './installation.ts';
import { checkNodeGroups } from './node-groups.ts';
import { checkWebhook } from './webhook.ts';

type Checks = Record<string, () => Promise<Finding[]>>;

function once<T>(read: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => (result ??= read());
}

function decode(base64 = ''): string {
  return Buffer.from(base64, 'base64').toString();
}

async function readPods(
  { client, namespace }: Connection,
  within?: string,
  labelSelector?: string,
): Promise<PodView[]> {
  const pods: PodView[] = [];
  const path = collectionPath(Resources.pods, within);
  for await (const { items } of client.pages<WirePod>(path, { labelSelector, fieldSelector: UNFINISHED_PODS })) {
    pods.push(...items.flatMap((pod) => podView(pod, namespace) ?? []));
  }
  return pods;
}

function checksOfOurs(connection: Connection, controller: Deployment | undefined): Checks {
  const { client, namespace } = connection;
  const definition = (name: string): Promise<Definition | undefined> =>
    client.getOrUndefined(objectPath(Resources.crds, name));
  const dataOf = async (resource: Resource, name: string): Promise<Record<string, string> | undefined> =>
    (await client.getOrUndefined<{ data?: Record<string, string> }>(objectPath(resource, name, namespace)))?.data;
  const shadowDefinition = once(() => definition(Names.SHADOW_CRD));
  const nodes = once(() => readNodes(client));
  const shadows = once(async () => {
    const list = await readShadows(client, namespace);
    return new Map(list.map((shadow) => [Names.nodeNameOf(shadow.metadata.name), shadow]));
  });

  const CRDs = async (): Promise<Finding[]> =>
    checkDefinitions(await shadowDefinition(), await definition(Names.POLICY_CRD));
  if (!controller) return { CRDs, Controller: () => Promise.resolve(checkDeployment(controller, namespace)) };
  return {
    CRDs,
    Controller: async () => [
      ...checkDeployment(controller, namespace),
      ...checkLeader(await readLeader(connection), await readLedger(connection)),
    ],
    Apiserver: async () =>
      checkDeployment(
        await client.getOrUndefined(objectPath(Resources.deployments, 'brupop-apiserver', namespace)),
        namespace,
      ),
    Certificates: async () => {
      const certificates = {
        serving: decode((await dataOf(Resources.secrets, Names.SERVING_SECRET))?.['tls.crt']),
        agentsTrust: (await dataOf(Resources.configMaps, Names.CA_CONFIG_MAP))?.['ca.crt'],
        webhookTrust: decode((await shadowDefinition())?.spec.conversion?.webhook?.clientConfig?.caBundle),
      };
      return checkCertificates(certificates, namespace, Date.now());
    },
    Webhook: async () => checkWebhook(connection, await shadowDefinition(), [...(await shadows()).values()][0]),
    Agents: async () => {
      const agents = await readPods(connection, namespace, `${Names.Label.component}=${Names.Component.agent}`);
      const reported = await shadows();
      const served = agents.filter(({ ready, node }) => ready && reported.get(node)?.status?.host);
      return checkCoverage(await nodes(), new Set(served.map(({ node }) => node)));
    },
    'Node groups': async () => checkNodeGroups(await nodes(), await shadows()),
  };
}

function checksOfUpstream(connection: Connection): Checks {
  const { client, namespace } = connection;
  return {
    Settings: async () => {
      const findings = settingsToKeep(upstreamSettings(await readUpstreamTemplates(client, namespace)));
      return findings.length > 0 ? findings : [ok('Upstream runs with the stock pace and schedule.')];
    },
    Switching: async () => {
      const [nodes, shadows, pods, budgets] = await Promise.all([
        readNodes(client),
        readShadows(client, namespace),
        readPods(connection),
        client.list<Stored<V1PodDisruptionBudget>>(collectionPath(Resources.podDisruptionBudgets)),
      ]);
      const tightBudgets = budgets
        .filter(({ status }) => status?.disruptionsAllowed === 0 && status.expectedPods > 0)
        .map(({ metadata }) => `${metadata.namespace ?? ''}/${metadata.name}`);
      return differences({ nodes, shadows, pods, tightBudgets });
    },
  };
}

/** One check that cannot run must not hide the others. */
async function attempt(check: string, run: () => Promise<Finding[]>): Promise<Result[]> {
  const findings = await run().catch((error: unknown) => [
    hasCode(error, 403) ? warning(`Not checked: ${error.explanation}`) : problem(errorText(error)),
  ]);
  return findings.map((finding) => ({ check, ...finding }));
}

export interface Examination {
  runsUpstream: boolean;
  results: Result[];
}

export async function examine(connection: Connection): Promise<Examination> {
  const { client, namespace } = connection;
  const [{ gitVersion }, controller] = await Promise.all([
    client.get<{ gitVersion: string }>('/version'),
    client.getOrUndefined<Deployment>(objectPath(Resources.deployments, 'brupop-controller-deployment', namespace)),
  ]);
  const upstream = runsUpstream(controller?.spec?.template, 'controller');
  const checks: Checks = {
    Kubernetes: () => Promise.resolve(checkKubernetes(gitVersion)),
    ...(upstream ? checksOfUpstream(connection) : checksOfOurs(connection, controller)),
  };
  const results = await Promise.all(Object.entries(checks).map(([check, run]) => attempt(check, run)));
  return { runsUpstream: upstream, results: results.flat() };
}
