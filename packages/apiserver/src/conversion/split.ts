import { LIMITS } from '../limits.ts';
import { Refusal } from '../refusal.ts';

export interface SplitReview {
  /** The review with an empty list in place of its objects. */
  envelope: Buffer;
  /** Views of the original, not copies. */
  objects: Buffer[];
}

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = Buffer.from('"\\,[]{}');

/** Inside the review, its `request`, and the one list that a request has. */
const OBJECTS_DEPTH = 3;

/**
 * Finds where each object begins and ends, so that they can be parsed one at a time: parsing 5,000 at once takes over
 * 100 MiB. It validates nothing. Every byte but the separating commas ends up in a part, for JSON.parse to judge.
 */
export function splitReview(json: Buffer): SplitReview {
  const objects: Buffer[] = [];
  let [depth, inString, listStart, objectStart] = [0, false, 0, 0];
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (inString) {
      if (byte === BACKSLASH) at++;
      else if (byte === QUOTE) inString = false;
    } else if (byte === QUOTE) {
      inString = true;
    } else if (listStart > 0 && depth === OBJECTS_DEPTH && (byte === COMMA || byte === CLOSE_LIST)) {
      const object = json.subarray(objectStart, at);
      const emptyList = byte === CLOSE_LIST && objects.length === 0 && object.every((each) => each <= 0x20);
      if (!emptyList && objects.push(object) > LIMITS.conversionObjects) {
        throw new Refusal(413, `the review has more than ${LIMITS.conversionObjects} objects`);
      }
      objectStart = at + 1;
      if (byte === CLOSE_LIST)
        return { envelope: Buffer.concat([json.subarray(0, listStart), json.subarray(at)]), objects };
    } else if (byte === OPEN_LIST || byte === OPEN_MAP) {
      if (++depth === OBJECTS_DEPTH && byte === OPEN_LIST) listStart = objectStart = at + 1;
    } else if (byte === CLOSE_LIST || byte === CLOSE_MAP) {
      depth--;
    }
  }
  return { envelope: json, objects: [] };
}
