export const ExitCode = { ok: 0, failed: 1, usage: 2, halted: 3, timedOut: 4, interrupted: 130 } as const;

export interface CliErrorOptions extends ErrorOptions {
  /** What the user should do next. */
  hint?: string;
  exitCode?: number;
}

/** A failure that we expected and can explain, so it is shown without a stack. */
export class CliError extends Error {
  readonly hint: string | undefined;
  readonly exitCode: number;

  constructor(message: string, options: CliErrorOptions = {}) {
    super(message, options);
    this.hint = options.hint;
    this.exitCode = options.exitCode ?? ExitCode.failed;
  }
}
