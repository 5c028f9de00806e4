import type { z } from 'zod';
import { Annotation, GROUP, SCHEMA_REVISION } from '../names.ts';
import { structuralSchema } from './structural.ts';

export interface Column {
  name: string;
  type: 'string' | 'integer' | 'date';
  jsonPath: string;
  /** 1 shows it only with `-o wide`. */
  priority?: 1;
}

export interface ServedVersion {
  name: string;
  storage: boolean;
  /** Of the whole object, without its metadata. */
  schema: z.ZodType;
  columns: Column[];
}

export interface Definition {
  names: { kind: string; plural: string; singular: string; shortNames: string[] };
  scope: 'Namespaced' | 'Cluster';
  versions: ServedVersion[];
  conversion?: object;
}

export function customResourceDefinition({ versions, ...spec }: Definition): object {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${spec.names.plural}.${GROUP}`,
      labels: { 'app.kubernetes.io/part-of': 'brupop' },
      annotations: { [Annotation.schemaRevision]: String(SCHEMA_REVISION) },
    },
    spec: {
      group: GROUP,
      ...spec,
      versions: versions.map(({ name, storage, schema, columns }) => ({
        name,
        served: true,
        storage,
        subresources: { status: {} },
        additionalPrinterColumns: columns,
        schema: { openAPIV3Schema: structuralSchema(schema) },
      })),
    },
  };
}
