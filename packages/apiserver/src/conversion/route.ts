import { Readable } from 'node:stream';
import type { FastifyPluginCallback } from 'fastify';
import { LIMITS } from '../limits.ts';
import { Refusal } from '../refusal.ts';
import { answerReview } from './review.ts';

/** Kubernetes calls it without credentials. It reads and writes nothing, so all there is to guard is memory. */
export const conversionRoute: FastifyPluginCallback = (app, _options, done) => {
  const room = { small: LIMITS.smallConversionsAtOnce as number, large: 1 };

  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request, body, parsed) => parsed(null, body));
  app.addHook('onRequest', (request, reply, next) => {
    const size = Number(request.headers['content-length']) <= LIMITS.smallConversionBytes ? 'small' : 'large';
    if (room[size] === 0) throw new Refusal(429, 'too many conversions are under way');
    room[size]--;
    // A caller that never reads its answer must not keep the room.
    const deadline = setTimeout(() => reply.raw.destroy(), LIMITS.requestMs);
    reply.raw.once('close', () => {
      clearTimeout(deadline);
      room[size]++;
    });
    next();
  });

  app.post('/crdconvert', { bodyLimit: LIMITS.conversionBytes }, ({ body }, reply) => {
    if (!Buffer.isBuffer(body)) throw new Refusal(415, 'the body must be application/json');
    const answer = Readable.from(answerReview(body), { objectMode: false });
    return reply.type('application/json').send(answer);
  });
  done();
};
