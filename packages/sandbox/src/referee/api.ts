import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';

export interface ApiAccess {
  /** Such as `https://127.0.0.1:6443`. */
  server: string;
  /** PEM. */
  ca: string;
  token: string;
}

/** The referee only ever reads. */
export function open(api: ApiAccess, path: string, signal: AbortSignal): Promise<IncomingMessage> {
  const headers = { authorization: `Bearer ${api.token}` };
  return new Promise((resolve, reject) => {
    get(new URL(path, api.server), { ca: api.ca, headers, signal }, resolve).on('error', reject);
  });
}
