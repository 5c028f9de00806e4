import { readFile } from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import { errorCode } from '@brupop/runtime/errors';

/** Never names any part of the URL, which is a credential. */
export class WebhookError extends Error {
  override name = 'WebhookError';

  constructor(
    message: string,
    readonly retryable: boolean,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

const MAX_RETRY_AFTER_MS = 60_000;

/** Read at each send, so that a changed Secret needs no restart. */
async function readUrl(file: string): Promise<URL> {
  const text = await readFile(file, 'utf8').catch((error: unknown) => {
    throw new WebhookError(`cannot read ${file} (${errorCode(error) ?? 'failed'}); check the Secret and its key`, true);
  });
  const url = URL.parse(text.trim().replace(/^(["'])(.*)\1$/s, '$2'));
  if (url?.protocol === 'https:' || url?.protocol === 'http:') return url;
  throw new WebhookError(`${file} does not hold an http or https URL`, false);
}

function refusal({ statusCode = 0, headers }: http.IncomingMessage): WebhookError {
  const retryable = statusCode >= 500 || statusCode === 429 || statusCode === 408;
  const retryAfterMs = Math.min(MAX_RETRY_AFTER_MS, Number(headers['retry-after']) * 1000 || 0);
  return new WebhookError(`the receiver answered ${statusCode}`, retryable, retryAfterMs);
}

/** One POST. Redirects are not followed, and the answer's body is not read. */
export async function postJson(urlFile: string, payload: object, timeoutMs: number): Promise<void> {
  const url = await readUrl(urlFile);
  const signal = AbortSignal.timeout(timeoutMs);
  const options = { method: 'POST', agent: false, signal, headers: { 'content-type': 'application/json' } };
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    const request = (url.protocol === 'https:' ? https : http).request(url, options, resolve);
    request.on('error', reject).end(JSON.stringify(payload));
  }).catch((error: unknown) => {
    const cause = signal.aborted ? `no answer in ${timeoutMs} ms` : (errorCode(error) ?? 'failed');
    throw new WebhookError(`cannot reach the receiver (${cause})`, true);
  });
  response.destroy();
  if (Math.floor((response.statusCode ?? 0) / 100) !== 2) throw refusal(response);
}
