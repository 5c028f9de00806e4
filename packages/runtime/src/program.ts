import { setMaxListeners } from 'node:events';
import { errorText } from './errors.ts';
import { createLogger, type Logger } from './log.ts';
import { type Environment, SettingsError } from './settings.ts';

export interface Program {
  log: Logger;
  /** Aborts on SIGTERM or SIGINT. */
  signal: AbortSignal;
  env: Environment;
}

/** A failure that the message explains in full, so that a stack would only be noise. */
export class FatalError extends Error {
  override name = 'FatalError';
}

/**
 * Runs `main` as the whole process. The exit status is 0 once it resolves, or rejects because of the signal, and 1
 * after a crash or a bad setting. A second signal ends the process at once.
 */
export function runProgram(name: string, main: (program: Program) => Promise<void>): void {
  let log: Logger | undefined;
  const crash = (error: unknown): never => {
    const explained = error instanceof SettingsError || error instanceof FatalError;
    const fields = !explained && error instanceof Error ? { stack: error.stack } : {};
    (log ?? createLogger(name, {})).fatal(fields, errorText(error));
    process.exit(1);
  };
  process.on('uncaughtException', crash).on('unhandledRejection', crash);

  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const onSignal = (signal: NodeJS.Signals): void => {
    if (stop.signal.aborted) crash(new FatalError(`stopped by a second ${signal}`));
    log?.info({ signal }, 'stopping');
    stop.abort();
  };
  process.on('SIGTERM', onSignal).on('SIGINT', onSignal);

  const run = async (): Promise<void> => {
    log = createLogger(name, process.env);
    await main({ log, signal: stop.signal, env: process.env });
  };
  run().then(
    () => process.exit(0),
    (error: unknown) => {
      const interrupted = stop.signal.aborted && error instanceof Error && error.name === 'AbortError';
      return interrupted ? process.exit(0) : crash(error);
    },
  );
}
