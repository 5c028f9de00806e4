import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { listen } from '@brupop/runtime/listen';
import Fastify from 'fastify';
import type { Registry } from 'prom-client';

const REQUEST_TIMEOUT_MS = 10_000;

export interface MetricsServerOptions {
  registry: Registry;
  port: number;
  /** Absent: every address of both families. */
  address?: string | undefined;
  isReady: () => boolean;
}

export interface MetricsServer {
  port: number;
  close: () => Promise<void>;
}

/** Serves `/metrics`, `/healthz` and `/readyz` over plain HTTP until `close()`. */
export async function serveMetrics({ registry, port, address, isReady }: MetricsServerOptions): Promise<MetricsServer> {
  const app = Fastify({ requestTimeout: REQUEST_TIMEOUT_MS });
  app.get('/metrics', async (_request, reply) => reply.type(registry.contentType).send(await registry.metrics()));
  app.get('/healthz', () => 'ok\n');
  app.get('/readyz', (_request, reply) => (isReady() ? reply.send('ok\n') : reply.code(503).send('not ready\n')));
  await app.ready();
  const { server } = app;
  await listen(server, { port, host: address }, 'METRICS_PORT');
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
