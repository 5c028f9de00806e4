import { get as httpGet } from 'node:http';
import { get as httpsGet } from 'node:https';

/** A health check as a kubelet makes it: on a new connection, and with any certificate. */
export function answersOk(url: string, timeoutMs: number, headers: Record<string, string> = {}): Promise<boolean> {
  return new Promise((resolve) => {
    const options = { agent: false, rejectUnauthorized: false, headers, signal: AbortSignal.timeout(timeoutMs) };
    (url.startsWith('https') ? httpsGet : httpGet)(url, options, (response) => {
      resolve((response.resume().statusCode ?? 500) < 400);
    }).on('error', () => resolve(false));
  });
}
