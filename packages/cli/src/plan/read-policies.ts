import { createReadStream } from 'node:fs';
import type { PolicySource } from '@brupop/controller/policy/parse';
import { errorText } from '@brupop/runtime/errors';
import { badFile, parsePolicyFile } from './policy-file.ts';

const MAX_BYTES = 1024 * 1024;

async function readText(file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of (file === '-' ? process.stdin : createReadStream(file)) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_BYTES) throw new Error('it is larger than 1 MiB');
    chunks.push(chunk);
  }
  return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
}

/** `-` is standard input. */
export async function readPolicyFiles(files: readonly string[]): Promise<PolicySource[]> {
  const policies = new Map<string, PolicySource>();
  for (const file of files) {
    const source = file === '-' ? 'standard input' : file;
    const text = await readText(file).catch((error: unknown) => {
      throw badFile(source, `cannot be read: ${errorText(error)}`);
    });
    for (const policy of parsePolicyFile(text, source)) {
      const { name } = policy.metadata;
      if (policies.has(name)) throw badFile(source, `the policy ${name} is given twice.`);
      policies.set(name, policy);
    }
  }
  return [...policies.values()];
}
