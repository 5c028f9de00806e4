import type { StructuralSchema } from '@brupop/models/crd/structural';
import { formatDuration } from '@brupop/models/duration';
import { DEFAULT_TIMEOUTS } from '@brupop/models/timeouts';
import { stringify } from 'yaml';
import { flatten, type Settings } from './chart-files.ts';

function table(headings: string[], rows: string[][]): string {
  return [headings, headings.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function code(value: unknown): string {
  return `\`${stringify(value, { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0 }).trim()}\``;
}

/** Settings that differ only in the component that they are for share a row. */
export function valuesTable(settings: Settings): string {
  const rows = new Map<string, { path: string; components: string[]; cells: string[] }>();
  for (const [fullPath, { fallback, description }] of flatten(settings)) {
    const component = /(?<=\.)(agent|apiserver|controller)(?=\.)/.exec(fullPath)?.[0] ?? '';
    const path = component ? fullPath.replace(`.${component}.`, '.*.') : fullPath;
    const cells = [code(fallback), description];
    const key = [path, ...cells].join();
    rows.set(key, { path, cells, components: [...(rows.get(key)?.components ?? []), component] });
  }
  return table(
    ['Value', 'Default', 'Meaning'],
    [...rows.values()].map(({ path, components, cells }) => {
      const choice = components.length > 1 ? `{${components.join(',')}}` : components.join();
      return [`\`${path.replace('*', choice)}\``, ...cells];
    }),
  );
}

/** `source` is the text of timeouts.ts, whose comments say what each deadline is for. */
export function timeoutsTable(source: string): string {
  return table(
    ['Name', 'Default', 'Meaning'],
    Object.entries(DEFAULT_TIMEOUTS).map(([name, ms]) => [
      code(name),
      code(formatDuration(ms)),
      new RegExp(`/\\*\\* (.*) \\*/\\s+${name}:`).exec(source)?.[1] ?? '',
    ]),
  );
}

function typeOf(schema: StructuralSchema): string {
  if (schema['x-kubernetes-int-or-string']) return 'integer or string';
  if (schema.properties?.matchLabels) return 'label selector';
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  if (typeof schema.additionalProperties === 'object') return `map of ${typeOf(schema.additionalProperties)}`;
  return schema.type ?? '';
}

function fieldRows(schema: StructuralSchema, path = ''): string[][] {
  if (schema.items) return fieldRows(schema.items, `${path}[]`);
  if (schema.properties?.matchLabels) return [];
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    const fieldPath = path ? `${path}.${name}` : name;
    const type = typeOf(field) + (schema.required?.includes(name) ? ', required' : '');
    return [[`\`${fieldPath}\``, type, field.description ?? ''], ...fieldRows(field, fieldPath)];
  });
}

export function fieldsTable(schema: StructuralSchema): string {
  return table(['Field', 'Type', 'Meaning'], fieldRows(schema));
}

/** Replaces what stands between `<!-- generated: NAME -->` and `<!-- end -->`. */
export function fillIn(page: string, tables: Record<string, string>): string {
  return page.replace(/<!-- generated: (\S+) -->.*?<!-- end -->/gs, (_block, name: string) => {
    const content = tables[name];
    if (content === undefined) throw new Error(`there is no table named ${name}`);
    return `<!-- generated: ${name} -->\n\n${content}\n\n<!-- end -->`;
  });
}
