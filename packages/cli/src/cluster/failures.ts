import { CliError } from '../errors.ts';

export function explainFailure(error: unknown): CliError {
  return new CliError(error instanceof Error ? error.message : String(error), { cause: error });
}
