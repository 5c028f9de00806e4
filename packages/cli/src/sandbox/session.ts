import type { SandboxOptions } from '@brupop/sandbox/options';
import { Sandbox } from '@brupop/sandbox/sandbox';
import { CliError } from '../errors.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Starts a sandbox, calls `use`, asks the referee and stops the sandbox, whatever happens. `ended` aborts on a signal
 * or when the control plane dies, and `use` should then return or reject. Resolves to whether a signal came.
 */
export async function withSandbox(
  options: Omit<SandboxOptions, 'signal'>,
  use: (sandbox: Sandbox, ended: AbortSignal) => Promise<unknown>,
): Promise<{ interrupted: boolean }> {
  const ended = new AbortController();
  const end = (): void => ended.abort();
  const unlessEnded = (error: unknown): undefined => {
    if (!ended.signal.aborted) throw error;
  };
  // They stay until all is cleaned up, so a second Ctrl-C does not cut that short.
  for (const signal of SIGNALS) process.on(signal, end);
  let sandbox: Sandbox | undefined;
  try {
    sandbox = await Sandbox.start({ ...options, signal: ended.signal }).catch(unlessEnded);
    if (sandbox) {
      sandbox.signal.addEventListener('abort', end);
      await use(sandbox, ended.signal).catch(unlessEnded);
      sandbox.signal.throwIfAborted();
      await refuseBrokenPromises(sandbox);
    }
    return { interrupted: ended.signal.aborted };
  } finally {
    await sandbox?.stop();
    for (const signal of SIGNALS) process.off(signal, end);
  }
}

async function refuseBrokenPromises({ referee }: Sandbox): Promise<void> {
  const violations = (await referee?.check()) ?? [];
  if (violations.length === 0) return;
  const findings = violations.map(({ promise, message }) => `Promise ${promise}: ${message}`);
  throw new CliError(`The referee saw the operator break a promise. ${findings.join(' ')}`);
}
