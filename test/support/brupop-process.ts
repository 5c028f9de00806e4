import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { BRUPOP } from './cluster.ts';

/** For a command that keeps running. It is ended after `timeoutMs` at the latest. */
export function startBrupop(args: string[], env: NodeJS.ProcessEnv, timeoutMs = 170_000) {
  const child = spawn(process.execPath, [BRUPOP, ...args], { env, timeout: timeoutMs });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text: string) => (output += text));
  const exited = once(child, 'close').then(([code]) => code as number | null);

  async function untilPrinted(text: string): Promise<void> {
    while (!output.includes(text)) {
      const running = await Promise.race([once(child.stdout, 'data').then(() => true), exited.then(() => false)]);
      if (!running && !output.includes(text)) throw new Error(`brupop ended without printing "${text}":\n${output}`);
    }
  }
  return { child, exited, untilPrinted, output: () => output };
}
