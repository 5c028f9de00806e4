import type { Argument, Command, Option } from 'commander';
import { buildProgram } from '../program.ts';
import { printable } from '../terminal/line.ts';

export interface Candidate {
  word: string;
  description?: string;
}

/** What may be typed next: one of some words, a path, or a name that only the cluster knows. */
export type Expected = Candidate[] | 'path' | 'node' | 'policy';

function valuesOf(target: Option | Argument | undefined): Expected {
  if (!target) return [];
  if (target.argChoices) return target.argChoices.map((word) => ({ word }));
  const kind = ('flags' in target ? (/<(\w+)>/.exec(target.flags)?.[1] ?? '') : target.name()).toLowerCase();
  if (kind === 'file' || kind === 'dir') return 'path';
  return kind === 'node' || kind === 'policy' ? kind : [];
}

function optionsOf(command: Command): Option[] {
  return [...command.createHelp().visibleOptions(command), ...(command.parent ? optionsOf(command.parent) : [])];
}

export function expectedAfter(program: Command, typed: readonly string[], current: string): Expected {
  let command = program;
  let operands = 0;
  let awaiting: Option | undefined;
  for (const word of typed) {
    const subcommand = command.commands.find((each) => each.name() === word);
    if (awaiting) awaiting = undefined;
    else if (word.startsWith('-')) {
      awaiting = optionsOf(command).find(({ long, short, required }) => required && (long === word || short === word));
    } else if (subcommand) command = subcommand;
    else operands += 1;
  }

  if (awaiting) return valuesOf(awaiting);
  if (current.startsWith('-')) {
    const byName = new Map(optionsOf(command).map(({ long = '', description }) => [long, description]));
    return [...byName].map(([word, description]) => ({ word, description }));
  }
  if (command.commands.length === 0) return valuesOf(command.registeredArguments[operands]);
  return command.commands.map((each) => ({ word: each.name(), description: each.summary() || each.description() }));
}

async function namesInCluster(kind: 'node' | 'policy', program: Command, typed: string[]): Promise<Candidate[]> {
  program.parseOptions(typed);
  const { connect } = await import('../cluster/connect.ts');
  const { listNames } = await import('../cluster/names.ts');
  const names = await listNames(await connect(program), kind);
  return names.map((word) => ({ word }));
}

/** Answers in the format that kubectl expects of a plugin. The last of `words` is the one being typed. */
export async function printCompletions(words: string[]): Promise<void> {
  const current = words.at(-1) ?? '';
  const typed = words.slice(0, -1);
  const program = await buildProgram('brupop', []);
  const expected = expectedAfter(program, typed, current);
  if (expected === 'path') {
    process.stdout.write(':0\n');
    return;
  }
  const candidates = Array.isArray(expected) ? expected : await namesInCluster(expected, program, typed);
  const lines = candidates
    .filter(({ word }) => word.startsWith(current))
    .map(({ word, description }) => (description ? `${word}\t${printable(description)}` : word));
  process.stdout.write([...lines, ':4', ''].join('\n'));
}
