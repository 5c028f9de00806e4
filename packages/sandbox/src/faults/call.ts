/** One run of one of our programs. */
export interface Caller {
  program: string;
  pod: string;
  node: string;
  signal(signal: NodeJS.Signals): void;
}

export type Peer = 'kubernetes' | 'apiserver' | 'host';

export interface Call {
  caller: Caller;
  peer: Peer;
  method: string;
  /** With its query. */
  path: string;
  body: string;
}

export type Matcher = (call: Call) => boolean;

/** A Kubernetes watch, or an agent's orders. */
export function isStream({ method, path }: Call): boolean {
  return method === 'GET' && /[?&]watch=|^\/agent\/v1\/orders/.test(path);
}
