import { type AnyShadow, ConversionError, convertShadow } from '@brupop/models/conversion';
import type { FastifyPluginCallback } from 'fastify';
import * as z from 'zod';
import { LIMITS } from './limits.ts';
import { parseBody } from './parse-body.ts';
import { Refusal } from './refusal.ts';

const Section = z.looseObject({}).nullish();
const Convertible = z.object({
  apiVersion: z.string(),
  metadata: z.object({ annotations: z.record(z.string(), z.string()).optional() }).optional(),
  spec: Section,
  status: Section,
});

const ConversionReview = z.object({
  apiVersion: z.string(),
  request: z.object({
    uid: z.string(),
    desiredAPIVersion: z.string(),
    // One check for the whole array: no copy is made, and no list of a million problems.
    objects: z.custom<AnyShadow[]>(
      (objects) => Array.isArray(objects) && objects.every((object) => Convertible.safeParse(object).success),
      'must be a list of shadows',
    ),
  }),
});

function answer({ apiVersion, request }: z.infer<typeof ConversionReview>): object {
  const review = { apiVersion, kind: 'ConversionReview' };
  const { uid, desiredAPIVersion, objects } = request;
  try {
    const convertedObjects = objects.map((object) => convertShadow(object, desiredAPIVersion));
    return { ...review, response: { uid, result: { status: 'Success' }, convertedObjects } };
  } catch (error) {
    if (!(error instanceof ConversionError)) throw error;
    return { ...review, response: { uid, result: { status: 'Failure', message: error.message } } };
  }
}

/** An upper bound: these characters also count inside strings. */
function countValues(json: Buffer): number {
  let count = 0;
  for (const character of '{[,') {
    const byte = character.charCodeAt(0);
    for (let at = json.indexOf(byte); at >= 0 && count <= LIMITS.conversionValues; at = json.indexOf(byte, at + 1)) {
      count++;
    }
  }
  return count;
}

function parseJson(json: unknown): unknown {
  if (!Buffer.isBuffer(json)) throw new Refusal(415, 'the body must be application/json');
  if (countValues(json) > LIMITS.conversionValues) {
    throw new Refusal(413, `the body has more than ${LIMITS.conversionValues} values`);
  }
  try {
    return JSON.parse(json.toString());
  } catch {
    throw new Refusal(400, 'the body is not JSON');
  }
}

/** Kubernetes calls it without credentials. It reads and writes nothing, so all there is to guard is memory. */
export const conversionRoute: FastifyPluginCallback = (app, _options, done) => {
  const room = { small: LIMITS.smallConversionsAtOnce as number, large: 1 };

  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request, body, parsed) => parsed(null, body));
  app.addHook('onRequest', (request, reply, next) => {
    const size = Number(request.headers['content-length']) <= LIMITS.smallConversionBytes ? 'small' : 'large';
    if (room[size] === 0) return next(new Refusal(429, 'too many conversions are under way'));
    room[size]--;
    // A caller that never reads its answer must not keep the room.
    const deadline = setTimeout(() => reply.raw.destroy(), LIMITS.requestMs);
    reply.raw.once('close', () => {
      clearTimeout(deadline);
      room[size]++;
    });
    next();
  });

  app.post('/crdconvert', { bodyLimit: LIMITS.conversionBytes }, (request) =>
    answer(parseBody(ConversionReview, parseJson(request.body))),
  );
  done();
};
