import { Argument, Command, Option } from 'commander';
import { HOST_FAULTS, type HostFault, RELEASE_FAULTS, type ReleaseFault } from '@brupop/sandbox/host/faults';
import { DEFAULTS } from '@brupop/sandbox/options';
import { choice, count, duration, folder, version } from './parsers.ts';
import type { UpFlags } from './up.ts';

/** Each node costs an agent process of about 50 MiB. */
const MAX_NODES = 500;

function dirOption(): Option {
  return new Option('--dir <dir>', "the sandbox's folder").argParser(folder).makeOptionMandatory();
}

function upCommand(): Command {
  return new Command('up')
    .description('Run a sandbox until Ctrl-C')
    .addOption(dirOption())
    .option('--nodes <count>', 'how many nodes', count(MAX_NODES), DEFAULTS.nodes)
    .option('--zones <count>', 'how many zones to spread them over', count(MAX_NODES), DEFAULTS.zones)
    .option('--from <version>', 'the version that they start on', version, DEFAULTS.from)
    .addOption(new Option('--download <time>', 'how long a download takes').argParser(duration).default(0, '0s'))
    .addOption(new Option('--reboot <time>', 'how long a reboot takes').argParser(duration).default(0, '0s'))
    .option('--values <file>', 'Helm values for the operator')
    .action(async (flags: UpFlags) => (await import('./up.ts')).up(flags));
}

function releaseCommand(): Command {
  const fault = new Option('--fault <kind>', 'what goes wrong on every host that boots it');
  return new Command('release')
    .description('Publish a version to all hosts')
    .argument('<version>', 'such as 1.21.0', version)
    .addOption(dirOption())
    .addOption(fault.choices(RELEASE_FAULTS).argParser(choice(RELEASE_FAULTS)))
    .action(async (released: string, flags: { dir: string; fault?: ReleaseFault }) =>
      (await import('./control.ts')).release(flags.dir, released, flags.fault),
    );
}

function faultCommand(): Command {
  const kind = new Argument('<kind>', 'it lasts until "none"');
  return new Command('fault')
    .description('Make one host misbehave')
    .argument('<name>', 'a node, such as node-1')
    .addArgument(kind.choices(HOST_FAULTS).argParser(choice(HOST_FAULTS)))
    .addOption(dirOption())
    .action(async (node: string, chosen: HostFault, flags: { dir: string }) =>
      (await import('./control.ts')).fault(flags.dir, node.trim().toLowerCase(), chosen),
    );
}

export function sandboxCommand(): Command {
  return new Command('sandbox')
    .description('Run a local cluster with simulated hosts')
    .addCommand(upCommand())
    .addCommand(releaseCommand())
    .addCommand(faultCommand());
}
