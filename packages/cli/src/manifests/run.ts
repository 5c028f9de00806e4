import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PROGRAMS } from '@brupop/controller/upstream/templates';
import { DEFAULT_NAMESPACE } from '@brupop/models/names';
import { installationRoot } from '@brupop/sandbox/system/installation';
import type { Command } from 'commander';
import { CliError, ExitCode } from '../errors.ts';
import { clusterFlags } from '../flags.ts';
import { warn } from '../terminal/print.ts';
import { carryOver } from './carry-over.ts';
import type { ManifestsOptions } from './command.ts';
import { Manifest } from './manifest.ts';

export async function run({ image, fromCluster }: ManifestsOptions, command: Command): Promise<void> {
  const { namespace = DEFAULT_NAMESPACE } = clusterFlags(command);
  if (/bottlerocket\/bottlerocket-update-operator([:@]|$)/.test(image)) {
    throw new CliError(`${image} holds upstream's programs.`, {
      hint: 'Name an image built from the Dockerfile of brupop-ts.',
      exitCode: ExitCode.usage,
    });
  }

  const manifest = new Manifest(await readFile(join(installationRoot(), 'deploy', 'brupop.yaml'), 'utf8'), namespace);
  for (const program of PROGRAMS) manifest.workload(program).container.image = image;
  if (fromCluster) {
    const { readUpstreamInstall } = await import('./upstream-install.ts');
    for (const warning of carryOver(manifest, await readUpstreamInstall(command))) warn(warning);
  }
  process.stdout.write(manifest.toString());
}
