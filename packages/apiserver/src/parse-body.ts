import type * as z from 'zod';
import { Refusal } from './refusal.ts';

const MAX_PROBLEM_LENGTH = 300;

export function parseBody<Body>(schema: z.ZodType<Body>, body: unknown): Body {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  const problems = result.error.issues
    .slice(0, 3)
    .map(({ path, message }) => `${path.join('.') || 'body'}: ${message}`);
  throw new Refusal(400, problems.join('; ').slice(0, MAX_PROBLEM_LENGTH));
}
