const MAX_CAUSES = 5;

function ownText(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // Node reports a failed dial of several addresses with an empty message.
  if (error.message === '' && error instanceof AggregateError) return error.errors.map(ownText).join(', ');
  return error.message || error.name;
}

/** The message of anything thrown, followed by those of its causes. */
export function errorText(error: unknown): string {
  let text = ownText(error);
  let current = error;
  for (let depth = 0; depth < MAX_CAUSES && current instanceof Error && current.cause !== undefined; depth++) {
    current = current.cause;
    const cause = ownText(current);
    if (!text.includes(cause)) text += `: ${cause}`;
  }
  return text;
}

/** Node's code for a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
