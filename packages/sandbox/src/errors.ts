/** A failure that its one-line message explains in full, so that a command prints no stack for it. */
export class SandboxError extends Error {
  override name = 'SandboxError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
