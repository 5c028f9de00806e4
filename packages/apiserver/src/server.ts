import type { Server } from 'node:https';
import type { KubeClient } from '@brupop/kube/client';
import { AgentRoute } from '@brupop/models/protocol';
import { sleep } from '@brupop/runtime/clock';
import { listen } from '@brupop/runtime/listen';
import type { Logger } from '@brupop/runtime/log';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import { LRUCache } from 'lru-cache';
import { agentRoutes } from './agent-routes.ts';
import { Authenticator } from './auth/authenticator.ts';
import { conversionRoute } from './conversion/route.ts';
import { LIMITS, streamCapacity } from './limits.ts';
import { createMetrics } from './metrics.ts';
import { Refusal } from './refusal.ts';
import { type ServingCertificate, servingCertificates } from './serving-certificate.ts';
import { Shadows } from './shadows.ts';
import { Streams } from './streams.ts';

export interface ServerOptions {
  client: KubeClient;
  logger: Logger;
  namespace: string;
  tlsDir: string;
  memoryLimitBytes: number;
  /** Without it: all addresses of both families. */
  host?: string;
  port: number;
}

/** Listing shadows that are still stored as v1 needs /crdconvert, which gets no traffic until we are ready. */
const READY_WITHOUT_SHADOWS_AFTER_MS = 15_000;

/** For requests under way at SIGTERM. */
const STOP_GRACE_MS = 2000;

/** Above the Kubernetes API server's 90 s, so that we never close a connection that it is about to use. */
const KEEP_ALIVE_MS = 95_000;

/** Serves until `signal` aborts. */
export async function serve(options: ServerOptions, signal: AbortSignal): Promise<void> {
  const { client, logger, namespace } = options;
  const shadows: Shadows = new Shadows({ client, logger, namespace, onChange: (node) => streams.shadowChanged(node) });
  const streams = new Streams(shadows, streamCapacity(options.memoryLimitBytes));
  const watching = shadows.watch(signal);

  const certificates = servingCertificates(options.tlsDir, logger, signal);
  const { value: first } = await certificates.next();
  if (first === undefined) return watching;
  let certificate = first;

  const metrics = createMetrics({
    streams: () => streams.count,
    streamCapacity: () => streams.capacity,
    shadowsCurrent: () => shadows.current,
    certificateExpiry: () => certificate.expiresAt,
  });
  const authenticator = new Authenticator({
    client,
    logger,
    namespace,
    onReview: (result) => metrics.tokenReviews.inc({ result }),
  });

  const app = createApp(certificate, logger);
  app.server.maxConnections = streams.capacity + LIMITS.otherConnections;
  const readyRegardlessAt = performance.now() + READY_WITHOUT_SHADOWS_AFTER_MS;
  app.addHook('onRequest', (_request, _reply, next) => {
    next(signal.aborted ? new Refusal(503, 'this apiserver is stopping') : undefined);
  });
  app.addHook('onResponse', (request, reply, next) => {
    const route = request.routeOptions.url ?? 'unknown';
    metrics.requests.inc({ route, code: reply.statusCode });
    if (route !== AgentRoute.orders) metrics.durations.observe({ route }, reply.elapsedTime / 1000);
    next();
  });
  app.get('/ping', () => {
    if (shadows.current || performance.now() > readyRegardlessAt) return 'pong';
    throw new Refusal(503, 'the shadows are not listed yet');
  });
  app.get('/metrics', (_request, reply) => {
    reply.type(metrics.registry.contentType);
    return metrics.registry.metrics();
  });
  await app.register(conversionRoute).register(agentRoutes, { authenticator, shadows, streams }).ready();
  await listen(app.server, { host: options.host, port: options.port, backlog: 4096 }, 'APISERVER_INTERNAL_PORT');
  logger.info({ port: options.port, streamCapacity: streams.capacity }, 'serving');

  for await (certificate of certificates) {
    app.server.setSecureContext(certificate);
    logger.info({ expires: new Date(certificate.expiresAt).toISOString() }, 'serving a new certificate');
  }

  streams.endAll();
  const closed = new AbortController();
  app.server.close(() => closed.abort());
  await Promise.all([sleep(STOP_GRACE_MS, closed.signal), watching]);
  app.server.closeAllConnections();
}

function createApp({ cert, key }: ServingCertificate, logger: Logger): FastifyInstance<Server> {
  const app = Fastify({
    https: { cert, key, handshakeTimeout: LIMITS.handshakeMs, connectionsCheckingInterval: 5000 },
    requestTimeout: LIMITS.requestMs,
    keepAliveTimeout: KEEP_ALIVE_MS,
    bodyLimit: 1024,
  });
  app.server.headersTimeout = LIMITS.handshakeMs;

  // At most one line for each route and code in ten minutes, however many callers fail.
  const logged = new LRUCache<string, true>({ max: 100, ttl: 10 * 60_000 });
  app.setErrorHandler((error: FastifyError, request, reply) => {
    const { statusCode: code = 500 } = error;
    const { url: route, bodyLimit } = request.routeOptions;
    const message = error.code === 'FST_ERR_CTP_BODY_TOO_LARGE' ? `the body is over ${bodyLimit} bytes` : error.message;
    const kind = `${route ?? ''} ${code}`;
    // Agents meet 404 and 409 in normal work, and whatever causes a 503 logs itself.
    if (![404, 409, 503].includes(code) && !logged.has(kind)) {
      logged.set(kind, true);
      const stack = code === 500 ? error.stack : undefined;
      logger.warn({ route, code, address: request.ip, error: message, stack }, 'refused a request');
    }
    if (code === 429 || code === 503) reply.header('retry-after', 1);
    return reply.code(code).send({ message: code === 500 ? 'internal error' : message });
  });
  return app;
}
