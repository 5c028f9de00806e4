import Fastify, { type FastifyInstance } from 'fastify';
import type { Registry } from 'prom-client';

const REQUEST_TIMEOUT_MS = 10_000;

export interface MetricsServerOptions {
  registry: Registry;
  port: number;
  /** Absent: every address of both families. */
  address?: string | undefined;
  isReady: () => boolean;
}

/** Serves `/metrics`, `/healthz` and `/readyz` over plain HTTP until `close()`. */
export async function serveMetrics({
  registry,
  port,
  address,
  isReady,
}: MetricsServerOptions): Promise<FastifyInstance> {
  const app = Fastify({ requestTimeout: REQUEST_TIMEOUT_MS, forceCloseConnections: true });
  app.get('/metrics', async (_request, reply) => reply.type(registry.contentType).send(await registry.metrics()));
  app.get('/healthz', () => 'ok\n');
  app.get('/readyz', (_request, reply) => (isReady() ? reply.send('ok\n') : reply.code(503).send('not ready\n')));
  await app.listen({ port, host: address });
  return app;
}
