import { type HostFacts, MAX_ERROR_LENGTH } from '@brupop/models/host';

export type OrderError = NonNullable<HostFacts['error']>;

/** The host answered, but not as it should. */
export class HostError extends Error {
  override name = 'HostError';
}

/** The order cannot be carried out, for a cause other than the step that it had reached. */
export class OrderFailure extends HostError {
  override name = 'OrderFailure';
  readonly step: OrderError['cause'];

  constructor(step: OrderError['cause'], message: string) {
    super(message);
    this.step = step;
  }
}

/** The task under way is no longer wanted. */
export class Interrupted extends Error {
  override name = 'Interrupted';
}

/** One line that fits in a report. The updater names the root cause last, so the middle is what goes. */
export function summary(text: string): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  if (line.length <= MAX_ERROR_LENGTH) return line;
  const half = MAX_ERROR_LENGTH / 2 - 3;
  return `${line.slice(0, half)} ... ${line.slice(-half)}`.replace(/\p{Cs}/gu, '');
}

/** Rethrows whatever is not the host's doing. */
export function orderError(error: unknown, attempt: string, step: OrderError['cause']): OrderError {
  if (!(error instanceof HostError)) throw error;
  return { attempt, cause: error instanceof OrderFailure ? error.step : step, message: summary(error.message) };
}
