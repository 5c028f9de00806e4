import type { z } from 'zod';

/** For annotations that anybody may have edited: text that does not fit the schema counts as absent. */
export function parseJson<T>(schema: z.ZodType<T>, text: string | undefined): T | undefined {
  if (text === undefined) return undefined;
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
