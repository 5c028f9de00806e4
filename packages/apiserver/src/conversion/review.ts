import { type AnyShadow, convertShadow } from '@brupop/models/conversion';
import { errorText } from '@brupop/runtime/errors';
import * as z from 'zod';
import { LIMITS } from '../limits.ts';
import { parseBody } from '../parse-body.ts';
import { Refusal } from '../refusal.ts';
import { splitReview } from './split.ts';

const Envelope = z.object({
  apiVersion: z.string(),
  request: z.object({ uid: z.string(), desiredAPIVersion: z.string(), objects: z.tuple([]) }),
});

const Section = z.looseObject({}).nullish();
const Convertible = z.object({
  apiVersion: z.string(),
  metadata: z.object({ annotations: z.record(z.string(), z.string()).optional() }).optional(),
  spec: Section,
  status: Section,
});

const CHUNK_LENGTH = 32 * 1024;

/** The answer to a ConversionReview, worked out as it is read. Throws a Refusal if the request is not one. */
export function answerReview(json: Buffer): Generator<string> {
  const { envelope, objects } = splitReview(json);
  return answer(parseBody(Envelope, parseJson(envelope, 'the review')), objects);
}

function* answer({ apiVersion, request }: z.infer<typeof Envelope>, objects: Buffer[]): Generator<string> {
  let text = `{"apiVersion":${JSON.stringify(apiVersion)},"kind":"ConversionReview","response":{"convertedObjects":[`;
  let result: object = { status: 'Success' };
  for (const [index, object] of objects.entries()) {
    try {
      const shadow = parseJson(object, 'the object');
      parseBody(Convertible, shadow);
      text += (index > 0 ? ',' : '') + JSON.stringify(convertShadow(shadow as AnyShadow, request.desiredAPIVersion));
    } catch (error) {
      // The result comes last, so it can still disown what has been sent.
      result = { status: 'Failure', message: errorText(error) };
      break;
    }
    if (text.length < CHUNK_LENGTH) continue;
    yield text;
    text = '';
  }
  yield `${text}],"uid":${JSON.stringify(request.uid)},"result":${JSON.stringify(result)}}}`;
}

function parseJson(json: Buffer, what: string): unknown {
  if (json.length > LIMITS.convertedObjectBytes) {
    throw new Refusal(413, `${what} is over ${LIMITS.convertedObjectBytes} bytes`);
  }
  try {
    return JSON.parse(json.toString());
  } catch {
    throw new Refusal(400, `${what} is not JSON`);
  }
}
