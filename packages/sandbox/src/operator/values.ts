import { readFile } from 'node:fs/promises';
import { parse, type Tags } from 'yaml';
import { errorText } from '@brupop/runtime/errors';
import { SandboxError } from '../errors.ts';

export type Values = Record<string, unknown>;

function isMap(value: unknown): value is Values {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** As Helm layers values files: maps merge, and anything else replaces. */
export function mergeValues(base: Values, layer: Values): Values {
  const merged = Object.entries(layer).map(([key, value]): [string, unknown] => {
    const below = base[key];
    return [key, isMap(below) && isMap(value) ? mergeValues(below, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

/** As Helm reads YAML: `yes` is true and `<<` merges, but `9:0:0` and dates stay text. */
function parseYaml(text: string, source: string): unknown {
  const isTime = (tag: Tags[number]): boolean =>
    typeof tag !== 'string' && (tag.format === 'TIME' || tag.tag.endsWith(':timestamp'));
  try {
    return parse(text, { version: '1.1', logLevel: 'error', customTags: (tags) => tags.filter((tag) => !isTime(tag)) });
  } catch (error) {
    throw new SandboxError(`${source} is not valid YAML: ${errorText(error).replace(/:?\n.*/s, '')}.`);
  }
}

export function parseValues(text: string, source: string): Values {
  const values = parseYaml(text, source) ?? {};
  if (!isMap(values))
    throw new SandboxError(`${source} must hold a map of Helm values, such as "max_concurrent_updates: 2".`);
  return values;
}

export async function readValues(file: string): Promise<Values> {
  const text = await readFile(file, 'utf8').catch((error: unknown) => {
    throw new SandboxError(`The values file cannot be read: ${errorText(error)}`);
  });
  return parseValues(text, file);
}
