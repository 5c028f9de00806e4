import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createSecureContext } from 'node:tls';
import { sleep } from '@brupop/runtime/clock';
import { FailureLog } from '@brupop/runtime/failure-log';
import type { Logger } from '@brupop/runtime/log';

export interface ServingCertificate {
  cert: string;
  key: string;
  /** In epoch milliseconds. */
  expiresAt: number;
}

/** The kubelet swaps a symbolic link some levels up, which file watches miss, so the files are read again. */
const REREAD_MS = 500;

/** Yields the certificate in `dir` once there is a usable one, and again whenever another replaces it. */
export async function* servingCertificates(
  dir: string,
  logger: Logger,
  signal: AbortSignal,
): AsyncGenerator<ServingCertificate, undefined> {
  const failureLog = new FailureLog(logger, 'loading the serving certificate');
  let current: ServingCertificate | undefined;
  while (!signal.aborted) {
    const previous = current;
    try {
      const [cert, key] = [await readFile(join(dir, 'tls.crt'), 'utf8'), await readFile(join(dir, 'tls.key'), 'utf8')];
      if (cert !== current?.cert || key !== current.key) current = checked(cert, key);
      failureLog.succeeded();
    } catch (error) {
      failureLog.failed(error, { dir });
    }
    if (current !== undefined && current !== previous) yield current;
    await sleep(REREAD_MS, signal);
  }
}

function checked(cert: string, key: string): ServingCertificate {
  const certificate = new X509Certificate(cert);
  if (key.trim() === '') throw new Error('tls.key is empty');
  // Throws if the key is not the certificate's, as when the two were read on either side of a swap.
  createSecureContext({ cert, key });
  return { cert, key, expiresAt: Date.parse(certificate.validTo) };
}
