import { ApiError, hasCode, TransportError } from '@brupop/kube/errors';
import { objectPath, Resources } from '@brupop/kube/paths';
import type { Stored } from '@brupop/kube/wire';
import { APISERVER_SERVICE, GROUP } from '@brupop/models/names';
import type { Shadow } from '@brupop/models/shadow';
import type { V1Service } from '@kubernetes/client-node';
import type { Connection } from '../cluster/connect.ts';
import { sentence } from '../terminal/phrases.ts';
import { type Finding, ok, problem, warning } from './finding.ts';
import type { Definition } from './installation.ts';

const SHADOWS_V1 = { ...Resources.shadows, apiVersion: `${GROUP}/v1` };
const TIMEOUT_MS = 10_000;

/** Reads a shadow as v1, which makes the control plane itself call the webhook. */
export async function checkWebhook(
  { client, namespace }: Connection,
  definition: Definition | undefined,
  sample: Shadow | undefined,
): Promise<Finding[]> {
  const target = definition?.spec.conversion?.webhook?.clientConfig?.service;
  const service = await client.getOrUndefined<Stored<V1Service>>(
    objectPath(Resources.services, APISERVER_SERVICE, namespace),
  );
  if (target?.namespace !== namespace || !service?.spec?.ports?.some(({ port }) => port === target.port)) {
    return [
      problem(
        `The CRD does not point at a port of the Service ${namespace}/${APISERVER_SERVICE}.`,
        'Give both charts the same namespace and apiserver_service_port.',
      ),
    ];
  }
  if (!sample) return [warning('Not tried, because there is no shadow to convert.')];

  try {
    await client.get(objectPath(SHADOWS_V1, sample.metadata.name, namespace), { timeoutMs: TIMEOUT_MS });
    return [ok('The control plane can convert shadows.')];
  } catch (error) {
    if (hasCode(error, 401, 403) || !(error instanceof ApiError || error instanceof TransportError)) throw error;
    return [
      problem(
        sentence(`Reading a shadow as v1 failed: ${error instanceof ApiError ? error.explanation : error.message}`),
        "Updates go on without it. Check that security groups let the control plane reach the apiserver's pods.",
      ),
    ];
  }
}
