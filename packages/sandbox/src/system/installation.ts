import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SandboxError } from '../errors.ts';

/** The folder that holds `dist` and `deploy`, be it a checkout or an installed package. */
export function installationRoot(): string {
  const start = dirname(fileURLToPath(import.meta.url));
  for (let folder = start; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, 'deploy', 'charts'))) return folder;
  }
  throw new SandboxError(`This installation is incomplete: no folder above ${start} holds deploy/charts.`);
}
