/** A failure that its message explains in full, so that a command prints no stack for it. */
export class SandboxError extends Error {
  override name = 'SandboxError';
}
