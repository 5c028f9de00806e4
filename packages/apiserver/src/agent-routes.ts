import { AgentRoute, ClaimRequest, MAX_AGENT_BODY_BYTES, Report } from '@brupop/models/protocol';
import type { FastifyPluginCallback, FastifyRequest } from 'fastify';
import type { Authenticator } from './auth/authenticator.ts';
import type { Caller } from './auth/identity.ts';
import { decideClaim } from './decide/claim.ts';
import { decideReport } from './decide/report.ts';
import { LIMITS } from './limits.ts';
import { parseBody } from './parse-body.ts';
import { RateLimit } from './rate-limit.ts';
import { Refusal } from './refusal.ts';
import type { Shadows } from './shadows.ts';
import type { Streams } from './streams.ts';

export interface AgentServices {
  authenticator: Authenticator;
  shadows: Shadows;
  streams: Streams;
}

function callerOf(request: FastifyRequest): Caller {
  return request.getDecorator<Caller>('caller');
}

export const agentRoutes: FastifyPluginCallback<AgentServices> = (app, { authenticator, shadows, streams }, done) => {
  const rateLimit = new RateLimit(LIMITS.requestsPerNode);
  const withBody = { bodyLimit: MAX_AGENT_BODY_BYTES };

  app.decorateRequest('caller', null);
  // Runs before the body is read.
  app.addHook('onRequest', async (request, reply) => {
    // An idle second connection for each node would double our memory.
    reply.header('connection', 'close');
    // A fleet that is being turned away must not cost the Kubernetes API a token review for each try.
    if (request.routeOptions.url === AgentRoute.orders) streams.requireRoom();
    const caller = await authenticator.authenticate(request.headers.authorization, request.ip);
    if (!rateLimit.allows(caller.nodeName)) throw new Refusal(429, 'this node sends too many requests');
    rateLimit.charge(caller.nodeName);
    request.setDecorator('caller', caller);
  });

  app.get(AgentRoute.orders, { exposeHeadRoute: false }, (request, reply) => {
    streams.open(callerOf(request), reply.raw);
    reply.hijack();
  });

  app.put(AgentRoute.report, withBody, (request) => {
    const report = parseBody(Report, request.body);
    return shadows.update(callerOf(request), (shadow) => decideReport(shadow, report, Date.now()));
  });

  app.put(AgentRoute.claim, withBody, (request) => {
    const claim = parseBody(ClaimRequest, request.body);
    return shadows.update(callerOf(request), (shadow) => decideClaim(shadow, claim, Date.now()));
  });
  done();
};
