import { type CommandOptions, runCommand } from '@brupop/sandbox/system/command';

/** The program's output; it throws with that output if the program fails. */
export async function run(file: string, args: string[], options?: CommandOptions) {
  const { code, stdout, stderr } = await runCommand(file, args, options);
  if (code !== 0) throw new Error(`${file} ${args.join(' ')} ended with status ${code}:\n${stdout}${stderr}`);
  return stdout;
}

export function ip(command: string) {
  return run('ip', command.split(' '));
}
