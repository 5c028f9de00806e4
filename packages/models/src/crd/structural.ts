import { z } from 'zod';

export interface StructuralSchema {
  [keyword: string]: unknown;
  type?: string;
  description?: string;
  properties?: Record<string, StructuralSchema>;
  required?: string[];
  additionalProperties?: StructuralSchema | boolean;
  items?: StructuralSchema;
}

function restrict(schema: StructuralSchema): StructuralSchema {
  const { properties, additionalProperties, items, propertyNames, ...rest } = schema;
  const result: StructuralSchema = rest;
  // zod gives every integer these bounds, which would only clutter `kubectl explain`.
  if (result.minimum === Number.MIN_SAFE_INTEGER) delete result.minimum;
  if (result.maximum === Number.MAX_SAFE_INTEGER) delete result.maximum;
  if (result['x-kubernetes-int-or-string'] === true) {
    delete result.anyOf;
    delete result.type;
  }
  if (items) result.items = restrict(items);
  if (properties) {
    result.properties = Object.fromEntries(Object.entries(properties).map(([key, field]) => [key, restrict(field)]));
  } else if (typeof additionalProperties === 'object') {
    result.additionalProperties = restrict(additionalProperties);
  }
  return result;
}

/** The subset of OpenAPI that Kubernetes accepts in a CRD. It describes what is stored: the schema's input. */
export function structuralSchema(schema: z.ZodType): StructuralSchema {
  return restrict(z.toJSONSchema(schema, { target: 'openapi-3.0', io: 'input' }) as StructuralSchema);
}
