import { describe, expect, it } from '@jest/globals';
import { z } from 'zod';
import { POLICIES } from './policies.ts';
import { SHADOWS } from './shadows.ts';
import { type StructuralSchema, structuralSchema } from './structural.ts';

function undescribed(schema: StructuralSchema, path: string): string[] {
  return Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, field]) => [
    ...(field.description ? [] : [`${path}.${name}`]),
    ...undescribed(field, `${path}.${name}`),
  ]);
}

describe('a structural schema', () => {
  it('has none of the keywords that Kubernetes refuses', () => {
    const schema = z.strictObject({
      counts: z.record(z.string(), z.int()),
      list: z.array(z.strictObject({ name: z.string().nullable() })).optional(),
      size: z.union([z.int(), z.string()]).meta({ 'x-kubernetes-int-or-string': true }),
    });
    expect(structuralSchema(schema)).toEqual({
      type: 'object',
      required: ['counts', 'size'],
      properties: {
        counts: { type: 'object', additionalProperties: { type: 'integer' } },
        list: {
          type: 'array',
          items: { type: 'object', required: ['name'], properties: { name: { type: 'string', nullable: true } } },
        },
        size: { 'x-kubernetes-int-or-string': true },
      },
    });
  });

  it.each([SHADOWS, POLICIES])('documents every field of $names.kind for kubectl explain', ({ versions }) => {
    expect(versions.flatMap(({ name, schema }) => undescribed(structuralSchema(schema), name))).toEqual([]);
  });
});
