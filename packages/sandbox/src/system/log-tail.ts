import { existsSync, readFileSync } from 'node:fs';

/** The last lines of a log that may not exist yet. */
export function logTail(file: string, lines: number): string {
  return existsSync(file) ? readFileSync(file, 'utf8').trimEnd().split('\n').slice(-lines).join('\n') : '';
}
