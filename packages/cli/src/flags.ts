import { type Command, InvalidArgumentError, Option } from 'commander';

/** kubectl's flags for choosing a cluster. Every command accepts them, before or after its name. */
export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
  /** Absent unless it was given. */
  namespace?: string;
}

export function clusterFlags(command: Command): ClusterFlags {
  return command.optsWithGlobals<ClusterFlags>();
}

/** `-o`: JSON, YAML and any `extra` formats, in any letter case, and also as `-o=json`. */
export function outputOption(...extra: string[]): Option {
  const formats = ['json', 'yaml', ...extra];
  return new Option('-o, --output <format>', 'print for programs').choices(formats).argParser((text) => {
    const format = text.replace(/^=/, '').trim().toLowerCase();
    if (!formats.includes(format)) throw new InvalidArgumentError(`Use one of: ${formats.join(', ')}.`);
    return format;
  });
}
