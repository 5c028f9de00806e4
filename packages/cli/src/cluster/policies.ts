import type { Policy } from '@brupop/models/policy';
import { CliError } from '../errors.ts';
import { listed } from '../terminal/phrases.ts';
import type { Connection } from './connect.ts';
import { readPolicies } from './snapshot.ts';

export async function requirePolicy(connection: Connection, name: string): Promise<Policy> {
  const policies = (await readPolicies(connection)) ?? [];
  const policy = policies.find(({ metadata }) => metadata.name === name);
  if (policy) return policy;
  const names = policies.map(({ metadata }) => metadata.name);
  throw new CliError(`There is no policy named ${name}.`, {
    hint: names.length > 0 ? `This cluster has ${listed(names, 10)}.` : 'This cluster has none.',
  });
}
