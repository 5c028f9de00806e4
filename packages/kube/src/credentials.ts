import { readFileSync } from 'node:fs';
import type { Agent as HttpAgent, OutgoingHttpHeaders } from 'node:http';
import { Agent } from 'node:https';
import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import { createSecureContext } from 'node:tls';

export interface Authorization {
  agent: HttpAgent;
  headers: OutgoingHttpHeaders;
}

export interface Credentials {
  /** Such as `https://10.100.0.1:443`. */
  server: string;
  /** Called for each request. It returns the same agent for as long as it can, so that connections are reused. */
  authorize: () => Authorization | Promise<Authorization>;
}

/** Below the API server's 90 s and a load balancer's 60 s, so that it is we who close an idle connection. */
const IDLE_CONNECTION_MS = 45_000;

/** Kubernetes replaces a token minutes before it expires. */
const REREAD_MS = 10_000;

function keepAliveAgent(ca: string): Agent {
  // Given only `ca`, Node.js would parse it again for each connection.
  return new Agent({
    secureContext: createSecureContext({ ca }),
    keepAlive: true,
    maxFreeSockets: 32,
    timeout: IDLE_CONNECTION_MS,
  });
}

function bearer(token: string): OutgoingHttpHeaders {
  return { authorization: `Bearer ${token.trim()}` };
}

/** `ca` is PEM. */
export function tokenCredentials({ server, token, ca }: { server: string; token: string; ca: string }): Credentials {
  const authorization = { agent: keepAliveAgent(ca), headers: bearer(token) };
  return { server, authorize: () => authorization };
}

export interface InCluster {
  host: string;
  port: number;
  /** Holds `token` and `ca.crt`. */
  serviceAccountDir: string;
}

/** Throws at once if the service account's files cannot be read. */
export function inClusterCredentials({ host, port, serviceAccountDir }: InCluster): Credentials {
  let current: (Authorization & { ca: string; readAt: number }) | undefined;

  function authorize(): Authorization {
    if (current === undefined || performance.now() - current.readAt > REREAD_MS) {
      const ca = readFileSync(join(serviceAccountDir, 'ca.crt'), 'utf8');
      const headers = bearer(readFileSync(join(serviceAccountDir, 'token'), 'utf8'));
      const agent = current?.ca === ca ? current.agent : keepAliveAgent(ca);
      current = { agent, headers, ca, readAt: performance.now() };
    }
    return current;
  }

  authorize();
  return { server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`, authorize };
}
