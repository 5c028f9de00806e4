import { once } from 'node:events';
import { type IncomingMessage, request as httpRequest } from 'node:http';
import { Agent, request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';

/** Only ever used for the sandbox's own loopback addresses. */
const TLS = new Agent({ keepAlive: true, timeout: 5000, rejectUnauthorized: false });

/** GETs, or POSTs `json`. */
export async function fetchText(url: string, { token, json }: { token?: string; json?: string } = {}): Promise<string> {
  const headers = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(json && { 'content-type': 'application/json', 'content-length': Buffer.byteLength(json) }),
  };
  const options = { method: json ? 'POST' : 'GET', headers, signal: AbortSignal.timeout(60_000) };
  const call = url.startsWith('https') ? httpsRequest(url, { ...options, agent: TLS }) : httpRequest(url, options);
  const [response] = (await once(call.end(json), 'response')) as [IncomingMessage];
  const body = await text(response);
  if (response.statusCode !== 200) throw new Error(`${url} answered ${response.statusCode ?? 0}: ${body}`);
  return body;
}

/** The sum of a metric's series in Prometheus' text format, over those that have all of `labels`. */
export function sumOf(metrics: string, name: string, labels: Record<string, string> = {}): number {
  const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
  return metrics
    .split('\n')
    .filter((line) => line.startsWith(`${name}{`) || line.startsWith(`${name} `))
    .filter((line) => wanted.every((pair) => line.includes(pair)))
    .reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(' '))), 0);
}
