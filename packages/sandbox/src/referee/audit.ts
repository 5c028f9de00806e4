import { createReadStream } from 'node:fs';
import { GROUP } from './facts.ts';

/** A write by one of the operator's service accounts that the API server accepted. */
export interface OperatorWrite {
  time: number;
  /** The service account's name. */
  account: string;
  verb: string;
  /** With the subresource, such as `pods/eviction`. */
  resource: string;
  name: string;
  /** Only for Nodes and shadows. */
  request?: unknown;
  /** The revision that a write to a Node made. */
  revision?: number | undefined;
}

interface AuditEvent {
  verb: string;
  requestURI: string;
  requestReceivedTimestamp: string;
  user: { username: string };
  objectRef?: { resource: string; subresource?: string; name?: string };
  responseStatus?: { code: number };
  requestObject?: { metadata?: { resourceVersion?: string } };
  responseObject?: { metadata?: { resourceVersion?: string } };
}

/** For kube-apiserver's `--audit-policy-file`. It records the operator's writes, and nothing else. */
export function auditPolicy(namespace: string): object {
  const writes = {
    userGroups: [`system:serviceaccounts:${namespace}`],
    verbs: ['create', 'update', 'patch', 'delete', 'deletecollection'],
  };
  return {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    omitStages: ['RequestReceived'],
    omitManagedFields: true,
    rules: [
      {
        level: 'None',
        resources: [
          { group: 'coordination.k8s.io', resources: ['leases'] },
          { group: 'authentication.k8s.io' },
          { group: 'authorization.k8s.io' },
        ],
      },
      { ...writes, level: 'RequestResponse', resources: [{ group: '', resources: ['nodes'] }] },
      {
        ...writes,
        level: 'Request',
        resources: [{ group: GROUP, resources: ['bottlerocketshadows', 'bottlerocketshadows/status'] }],
      },
      { ...writes, level: 'Metadata' },
    ],
  };
}

export function readAuditLine(line: string): OperatorWrite | undefined {
  const event = JSON.parse(line) as AuditEvent;
  const { objectRef, requestObject, responseObject } = event;
  if (!objectRef || (event.responseStatus?.code ?? 500) >= 300 || event.requestURI.includes('dryRun='))
    return undefined;
  const revision = responseObject?.metadata?.resourceVersion;
  return {
    time: Date.parse(event.requestReceivedTimestamp),
    account: event.user.username.split(':').at(-1) ?? '',
    verb: event.verb,
    resource: [objectRef.resource, objectRef.subresource].filter(Boolean).join('/'),
    name: objectRef.name ?? '',
    request: requestObject,
    // A patch that changes nothing answers with the revision of somebody else's write.
    revision: revision && revision !== requestObject?.metadata?.resourceVersion ? Number(revision) : undefined,
  };
}

/** Reads what has been added to the audit log since the last time. */
export class AuditLog {
  readonly #path: string;
  #offset = 0;

  constructor(path: string) {
    this.#path = path;
  }

  async *newWrites(): AsyncGenerator<OperatorWrite> {
    let unfinished = '';
    for await (const chunk of createReadStream(this.#path, { start: this.#offset, encoding: 'utf8' })) {
      const lines = (unfinished + (chunk as string)).split('\n');
      unfinished = lines.pop() ?? '';
      for (const line of lines) {
        this.#offset += Buffer.byteLength(line) + 1;
        const write = readAuditLine(line);
        if (write) yield write;
      }
    }
  }
}
