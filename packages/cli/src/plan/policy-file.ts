import type { PolicySource } from '@brupop/controller/policy/parse';
import { Resources } from '@brupop/kube/paths';
import { PolicySpec } from '@brupop/models/policy';
import { ObjectName } from '@brupop/models/policy-fields';
import { parseAllDocuments, type Tags } from 'yaml';
import { z } from 'zod';
import { CliError, ExitCode } from '../errors.ts';

const { apiVersion, kind } = Resources.policies;

const PolicyManifest = z.strictObject({
  apiVersion: z.literal(apiVersion),
  kind: z.literal(kind),
  metadata: z.object({ name: ObjectName, annotations: z.record(z.string(), z.string()).optional() }),
  spec: PolicySpec.optional(),
  status: z.unknown().optional(),
});

const AnyManifest = z.looseObject({ kind: z.string().optional(), items: z.array(z.unknown()).optional() });

/** kubectl reads YAML 1.1, where `yes` is true, but it leaves `2:00` and dates as text. */
function kubectlTags(tags: Tags): Tags {
  return tags.filter((tag) => typeof tag === 'string' || (tag.format !== 'TIME' && !tag.tag.endsWith('timestamp')));
}

/** The API server drops a field that has no value. */
function withoutNulls(_key: unknown, value: unknown): unknown {
  return value ?? undefined;
}

export function badFile(source: string, problem: string): CliError {
  return new CliError(`${source}: ${problem}`, { exitCode: ExitCode.usage });
}

function manifestsIn(text: string, source: string): unknown[] {
  return parseAllDocuments(text, { version: '1.1', customTags: kubectlTags }).flatMap((document) => {
    const [error] = document.errors;
    if (error) throw badFile(source, error.message.replace(/:\n.*/s, ''));
    const manifest: unknown = document.toJS({ reviver: withoutNulls });
    return AnyManifest.safeParse(manifest).data?.items ?? [manifest];
  });
}

/** The policies in a file as `kubectl apply` would take it. Objects of other kinds are passed over. */
export function parsePolicyFile(text: string, source: string): PolicySource[] {
  const policies = manifestsIn(text, source)
    .filter((manifest) => AnyManifest.safeParse(manifest).data?.kind?.toLowerCase() === kind.toLowerCase())
    .map((manifest) => {
      const parsed = PolicyManifest.safeParse(manifest);
      if (parsed.success) return { metadata: parsed.data.metadata, spec: parsed.data.spec };
      const mistakes = parsed.error.issues.map(({ path, message }) =>
        [z.core.toDotPath(path), message].filter(Boolean).join(': '),
      );
      throw badFile(source, mistakes.join('; '));
    });
  if (policies.length === 0) throw badFile(source, `there is no object of kind ${kind} in it.`);
  return policies;
}
