import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { formatDuration } from '@brupop/models/duration';
import { errorText } from '@brupop/runtime/errors';
import type { GateAnswer } from '../fleet/fleet.ts';
import type { Gate } from '../policy/rules.ts';
import { judgeResponse } from './response.ts';

const TIMEOUT_MS = 10_000;
const MAX_RESPONSE_BYTES = 1024 * 1024;
const MAX_DETAIL_LENGTH = 300;

/** Takes the base URL with or without a path prefix, or the query endpoint itself. */
function queryUrl({ url, query }: Gate): URL {
  const target = new URL(url);
  const prefix = target.pathname
    .split('/')
    .filter(Boolean)
    .join('/')
    .replace(/(^|\/)api\/v1(\/query)?$/, '');
  target.pathname = `${prefix}/api/v1/query`;
  target.searchParams.set('query', query);
  return target;
}

/** Follows no redirect, so a password in the URL goes nowhere else. */
async function get(url: URL, signal: AbortSignal): Promise<{ code: number; body: string }> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    (url.protocol === 'https:' ? https : http).get(url, { signal, agent: false }, resolve).on('error', reject);
  });
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_RESPONSE_BYTES) throw new Error('the answer is over 1 MiB; wrap the query in count()');
    chunks.push(chunk);
  }
  return { code: response.statusCode ?? 0, body: Buffer.concat(chunks).toString() };
}

/** Never throws: whatever goes wrong is an answer that keeps the gate closed. */
export async function askGate(
  gate: Gate,
  now: () => number,
  signal: AbortSignal,
  timeoutMs = TIMEOUT_MS,
): Promise<GateAnswer> {
  const askedAt = now();
  // Not AbortSignal.any: on Node 20 it leaks a little on the long-lived signal at each call.
  const request = new AbortController();
  const cancel = (): void => request.abort(new Error('the controller is stopping'));
  const deadline = setTimeout(() => request.abort(new Error(`no answer in ${formatDuration(timeoutMs)}`)), timeoutMs);
  signal.addEventListener('abort', cancel);
  if (signal.aborted) cancel();
  try {
    const { code, body } = await get(queryUrl(gate), request.signal);
    const { state, detail } = judgeResponse(code, body);
    return { askedAt, state, detail: detail.slice(0, MAX_DETAIL_LENGTH) };
  } catch (error) {
    return { askedAt, state: 'unanswered', detail: errorText(request.signal.aborted ? request.signal.reason : error) };
  } finally {
    clearTimeout(deadline);
    signal.removeEventListener('abort', cancel);
  }
}
