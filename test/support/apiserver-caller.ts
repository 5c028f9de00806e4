import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { servingName } from '@brupop/controller/certificates/holdings';
import { objectPath, Resources } from '@brupop/kube/paths';
import { CA_CONFIG_MAP } from '@brupop/models/names';
import type { Cluster } from './cluster.ts';

export interface Call {
  method?: string;
  token?: string;
  /** A string is sent as it is. */
  body?: object | string;
  headers?: Record<string, string>;
  /** `host:port`; by default that of an apiserver pod. */
  address?: string;
}

export async function agentBundle(cluster: Cluster): Promise<string> {
  const path = objectPath(Resources.configMaps, CA_CONFIG_MAP, cluster.namespace);
  return (await cluster.client.get<{ data: Record<string, string> }>(path)).data['ca.crt']!;
}

/** Calls our apiserver as an agent does, trusting only what agents trust. */
export async function openApiserver(cluster: Cluster, path: string, call: Call = {}): Promise<IncomingMessage> {
  const { method = call.body ? 'PUT' : 'GET', token, body, address = cluster.addressOf('apiserver') } = call;
  const sent = request(`https://${address}${path}`, {
    method,
    agent: false,
    ca: await agentBundle(cluster),
    servername: servingName(cluster.namespace),
    headers: {
      'content-type': 'application/json',
      ...(token && { authorization: `Bearer ${token}` }),
      ...call.headers,
    },
  });
  sent.end(typeof body === 'object' ? JSON.stringify(body) : body);
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  // A refusal can come while the body is still being sent.
  sent.on('error', () => {});
  return response;
}

export async function callApiserver(cluster: Cluster, path: string, call?: Call) {
  const response = await openApiserver(cluster, path, call);
  return { code: response.statusCode, text: await text(response) };
}
