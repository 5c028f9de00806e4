import { ApiError, TransportError } from '@brupop/kube/errors';
import { SHADOW_CRD } from '@brupop/models/names';
import { errorText } from '@brupop/runtime/errors';
import { CliError } from '../errors.ts';

const SHADOWS = `/${SHADOW_CRD.slice(0, SHADOW_CRD.indexOf('.'))}`;

function explainRefusal(error: ApiError): CliError {
  const explained = (message: string, hint?: string): CliError => new CliError(message, { hint, cause: error });
  if (error.code === 401) {
    return explained(
      'The cluster did not accept your credentials.',
      'Log in again, and check with `kubectl auth whoami`.',
    );
  }
  if (error.code === 403) {
    return explained(error.explanation, 'Ask for that permission, or choose another user with --context.');
  }
  // A missing object is named in the details; a missing CRD is not.
  if (error.code === 404 && error.details.name === undefined && error.message.includes(SHADOWS)) {
    return explained(
      'The operator is not installed in this cluster.',
      'Check `kubectl config current-context`. To install it, see `brupop manifests --help`.',
    );
  }
  return explained(error.message, error.code === 429 || error.code >= 500 ? 'Try again in a moment.' : undefined);
}

export function explainFailure(error: unknown): CliError {
  if (error instanceof ApiError) return explainRefusal(error);
  if (error instanceof TransportError) {
    return new CliError(`Cannot reach the cluster: ${errorText(error.cause)}`, {
      hint: 'Check that `kubectl get nodes` works with the same kubeconfig and context.',
      cause: error,
    });
  }
  return new CliError(error instanceof Error && error.message ? error.message : errorText(error), { cause: error });
}
