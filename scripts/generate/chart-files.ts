import { Document, type Pair, YAMLMap } from 'yaml';

export type JsonSchema = Record<string, unknown>;

/** One Helm value. */
export class Setting {
  constructor(
    readonly schema: JsonSchema,
    readonly fallback: unknown,
    readonly description: string,
  ) {}
}

export interface Settings {
  [key: string]: Setting | Settings;
}

export const GENERATED = 'Written by `npm run generate`. Do not edit.';

/** Each setting with its dotted path. */
export function flatten(settings: Settings, prefix = ''): [string, Setting][] {
  return Object.entries(settings).flatMap(([key, entry]): [string, Setting][] =>
    entry instanceof Setting ? [[prefix + key, entry]] : flatten(entry, `${prefix}${key}.`),
  );
}

export function valuesFile(settings: Settings): string {
  const document = new Document();
  const toMap = (group: Settings): YAMLMap => {
    const map = new YAMLMap();
    map.items = Object.entries(group).map(([name, entry]): Pair => {
      if (!(entry instanceof Setting)) return document.createPair(name, toMap(entry));
      const key = Object.assign(document.createNode(name), { commentBefore: ` ${entry.description}` });
      return document.createPair(key, entry.fallback);
    });
    return map;
  };
  document.contents = toMap(settings);
  document.commentBefore = ` ${GENERATED}`;
  return document.toString();
}

function schemaOf(settings: Settings): { properties: JsonSchema } & JsonSchema {
  const properties = Object.entries(settings).map(([key, entry]): [string, JsonSchema] => [
    key,
    entry instanceof Setting ? { description: entry.description, ...entry.schema } : schemaOf(entry),
  ]);
  return { type: 'object', additionalProperties: false, properties: Object.fromEntries(properties) };
}

export function schemaFile(settings: Settings): string {
  const schema = schemaOf(settings);
  // Helm adds this key when the chart is another's dependency.
  schema.properties.global = { type: 'object' };
  return JSON.stringify({ $schema: 'http://json-schema.org/draft-07/schema#', ...schema }, null, 2);
}

/** The values without which the templates cannot work. The schema's `required` could not say how to get them back. */
export function requiredValuesTemplate(settings: Settings): string {
  const paths = flatten(settings)
    .filter(([, { fallback }]) => typeof fallback !== 'object' && fallback !== '')
    .filter(([path]) => !path.startsWith('placement.'))
    .map(([path]) => `- ${path}\n`);
  return `{{/* ${GENERATED} */}}\n{{- define "brupop.requiredValues" -}}\n${paths.join('')}{{- end }}\n`;
}
