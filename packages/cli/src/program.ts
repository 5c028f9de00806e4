import { DEFAULT_NAMESPACE } from '@brupop/models/names';
import { Command, InvalidArgumentError } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { COMMANDS } from './commands.ts';
import { printError, say } from './terminal/print.ts';

function parseNamespace(text: string): string {
  const name = text.replace(/^=/, '').trim();
  if (!/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name)) {
    throw new InvalidArgumentError('A namespace has lower-case letters, digits and dashes.');
  }
  return name;
}

function rootCommand(name: string): Command {
  return new Command(name)
    .description('See and steer the updates of Bottlerocket nodes.')
    .option('--kubeconfig <file>', 'the kubeconfig to use, as with kubectl')
    .option('--context <name>', 'its context to use')
    .option('-n, --namespace <name>', `the operator's (default: ${DEFAULT_NAMESPACE})`, parseNamespace);
}

/** Commander copies none of this to a command that was built elsewhere. */
function applyConventions(command: Command, parents: string): void {
  const path = `${parents}${command.name()}`;
  command
    .exitOverride()
    .configureHelp({
      showGlobalOptions: true,
      subcommandTerm: (subcommand) => subcommand.name(),
    })
    .configureOutput({
      outputError: (text) => printError(text.replace(/^error: /, ''), `Run \`${path} --help\` for the usage.`),
    });
  for (const subcommand of command.commands) applyConventions(subcommand, `${path} `);
}

/** The program with the subcommand that `args` names, or with all of them if it names none. */
export async function buildProgram(name: string, args: string[]): Promise<Command> {
  const probe = rootCommand(name);
  applyConventions(probe, '');
  const [wanted = ''] = probe.parseOptions(args).operands;
  const entries = Object.entries(COMMANDS).filter(([key]) => key === wanted || !Object.hasOwn(COMMANDS, wanted));

  const program = rootCommand(name);
  for (const [, { group, load }] of entries) program.addCommand((await load()).helpGroup(group));
  program
    .commandsGroup('Other:')
    .helpCommand('help [command]', 'Show the help of a command')
    .command('version')
    .description('Print the version of this program')
    .action(() => say(manifest.version));
  applyConventions(program, '');
  return program;
}
