import { errorText } from '@brupop/runtime/errors';
import type { Status, StatusDetails } from './wire.ts';

/** The API server answered, and refused. Only a 5xx leaves open whether a write took effect. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly code: number;
  /** Kubernetes' word for it, such as `NotFound` or `Conflict`; empty if the answer was not a Status. */
  readonly reason: string;
  /** The server's own sentence, without the request. */
  readonly explanation: string;
  readonly details: StatusDetails;
  readonly retryAfterMs: number | undefined;

  constructor(request: string, status: Status & { code: number }, retryAfterHeader?: string) {
    super(`${request}: ${status.code} ${status.message ?? status.reason ?? ''}`.trim());
    this.code = status.code;
    this.reason = status.reason ?? '';
    this.explanation = status.message ?? '';
    this.details = status.details ?? {};
    const seconds = Number(retryAfterHeader ?? this.details.retryAfterSeconds);
    this.retryAfterMs = seconds > 0 ? seconds * 1000 : undefined;
  }
}

/** No complete answer came. A write may or may not have taken effect. */
export class TransportError extends Error {
  override readonly name = 'TransportError';

  constructor(request: string, cause: unknown) {
    super(`${request}: ${errorText(cause)}`, { cause });
  }
}

export function hasCode(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

export function isNotFound(error: unknown): error is ApiError {
  return hasCode(error, 404);
}

/** A precondition failed, or the object exists already. */
export function isConflict(error: unknown): error is ApiError {
  return hasCode(error, 409);
}

/** How long the API server asked us to stay away; 0 if it did not. */
export function retryAfterMs(error: unknown): number {
  return error instanceof ApiError ? (error.retryAfterMs ?? 0) : 0;
}
