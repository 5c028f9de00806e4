import { X509Certificate } from 'node:crypto';
import { APISERVER_SERVICE, CA_CONFIG_MAP, SERVING_SECRET } from '@brupop/models/names';
import { moment } from '../terminal/phrases.ts';
import { type Finding, ok, problem, warning } from './finding.ts';

/** Each as PEM. */
export interface Certificates {
  serving?: string;
  agentsTrust?: string;
  webhookTrust?: string;
}

/** Both issuers renew with a third of the lifetime left. */
const OVERDUE_SHARE = 0.1;

function parseAll(pem = ''): X509Certificate[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map(
    (block) => new X509Certificate(block),
  );
}

export function checkCertificates(certificates: Certificates, namespace: string, now: number): Finding[] {
  const advice = "Its issuer should put that right: read the controller's log, or cert-manager's.";
  const chain = parseAll(certificates.serving);
  const [serving] = chain;
  if (!serving) return [problem(`The Secret ${SERVING_SECRET} is missing or holds no certificate.`, advice)];

  const isTrustedBy = (bundle: string | undefined): boolean =>
    parseAll(bundle).some(
      (authority) => Date.parse(authority.validTo) > now && chain.some((link) => link.verify(authority.publicKey)),
    );
  const name = `${APISERVER_SERVICE}.${namespace}.svc`;
  const [from, until] = [Date.parse(serving.validFrom), Date.parse(serving.validTo)];
  const problems = [
    until <= now && `The apiserver's certificate expired at ${moment(until, now)}.`,
    !serving.checkHost(name) && `The apiserver's certificate is not for ${name}.`,
    !isTrustedBy(certificates.agentsTrust) && `No valid CA in the ConfigMap ${CA_CONFIG_MAP} signed the certificate.`,
    !isTrustedBy(certificates.webhookTrust) && "No valid CA in the CRD's caBundle signed the certificate.",
  ].filter((message) => message !== false);
  if (problems.length > 0) return problems.map((message) => problem(message, advice));

  return until - now < (until - from) * OVERDUE_SHARE
    ? [warning(`The apiserver's certificate is overdue for renewal, and expires at ${moment(until, now)}.`, advice)]
    : [ok(`Trusted, and valid until ${moment(until, now)}.`)];
}
