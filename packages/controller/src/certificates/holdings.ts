import { createPrivateKey, X509Certificate } from 'node:crypto';
import { APISERVER_SERVICE } from '@brupop/models/names';
import { timestamp } from '@brupop/models/primitives';
import type { Issued } from './issue.ts';
import type { Authorities, Authority, Certificate, Holdings, Signer } from './rotation.ts';

/** The entries of a Secret or a ConfigMap, as text. */
export type Files = Record<string, string | undefined>;

export interface StoredFiles {
  ca?: Files;
  serving?: Files;
  agentBundle?: string;
  /** Absent while there is no CRD with a webhook. */
  webhookBundle?: string;
}

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Agents and the Kubernetes API server both verify this name. */
export function servingName(namespace: string): string {
  return `${APISERVER_SERVICE}.${namespace}.svc`;
}

export function holdingsOf(files: StoredFiles, namespace: string): Holdings {
  const authorities = authoritiesOf(files.ca ?? {});
  const issuers = [files.ca?.['ca.crt'], files.ca?.['previous.crt'], files.serving?.['ca.crt']].flatMap(bundleOf);
  return {
    authorities,
    serving: servingOf(files.serving ?? {}, issuers, namespace),
    agentBundle: bundleOf(files.agentBundle),
    webhookBundle: files.webhookBundle === undefined ? undefined : bundleOf(files.webhookBundle),
  };
}

export function authorityFiles(authorities: Omit<Authorities, 'current'> & { current: Issued }): Files {
  const { current, previous, publishedAt } = authorities;
  return {
    'ca.crt': current.pem,
    'ca.key': current.key,
    'previous.crt': previous?.pem,
    'previous.key': previous?.key,
    published: publishedAt === undefined ? undefined : timestamp(publishedAt),
  };
}

/** `ca.crt` is how the issuer stays known when the CA's Secret is lost. */
export function servingFiles({ pem, key }: Issued, signer: Certificate): Files {
  return { 'tls.crt': pem, 'tls.key': key, 'ca.crt': signer.pem };
}

export function bundleText(bundle: Certificate[]): string {
  return bundle.map(({ pem }) => pem).join('');
}

/** Empty if any of it is corrupt, since TLS libraries stop reading there. */
export function bundleOf(text: string | undefined): Certificate[] {
  if (text?.replace(PEM_CERTIFICATE, '').includes('-----')) return [];
  return orUndefined(() => text?.match(PEM_CERTIFICATE)?.map((pem) => viewOf(new X509Certificate(pem)))) ?? [];
}

function authoritiesOf(files: Files): Authorities | undefined {
  const current = signerOf(files['ca.crt'], files['ca.key']);
  if (current === undefined) return undefined;
  const previous: Authority | undefined =
    signerOf(files['previous.crt'], files['previous.key']) ?? bundleOf(files['previous.crt'])[0];
  return { current, previous, publishedAt: Date.parse(files.published ?? '') || undefined };
}

function signerOf(pem = '', key = ''): Signer | undefined {
  const certificate = matching(pem, key);
  const canSign = certificate?.ca && certificate.publicKey.asymmetricKeyDetails?.namedCurve === 'prime256v1';
  return canSign ? { ...viewOf(certificate), key } : undefined;
}

function servingOf(files: Files, issuers: Certificate[], namespace: string): Holdings['serving'] {
  const certificate = matching(files['tls.crt'] ?? '', files['tls.key'] ?? '');
  if (!certificate?.checkHost(servingName(namespace))) return undefined;
  const issuer = issuers.find(({ pem }) => certificate.verify(new X509Certificate(pem).publicKey));
  return { ...viewOf(certificate), issuer };
}

/** The certificate, if `key` is its key. */
function matching(pem: string, key: string): X509Certificate | undefined {
  return orUndefined(() => {
    const certificate = new X509Certificate(pem);
    return certificate.checkPrivateKey(createPrivateKey(key)) ? certificate : undefined;
  });
}

function viewOf(certificate: X509Certificate): Certificate {
  const { validFrom, validTo } = certificate;
  return { pem: certificate.toString(), notBefore: Date.parse(validFrom), notAfter: Date.parse(validTo) };
}

function orUndefined<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}
