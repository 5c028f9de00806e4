import type { Lifetimes } from './settings.ts';

/** Times are epoch milliseconds. */
export interface Certificate {
  pem: string;
  notBefore: number;
  notAfter: number;
}

export interface Authority extends Certificate {
  /** Absent when it was lost. */
  key?: string;
}

export interface Signer extends Certificate {
  key: string;
}

export interface Authorities {
  current: Signer;
  /** Present from the start of a rotation until no apiserver can still be serving what it signed. */
  previous?: Authority;
  /** During a rotation: when `current` was first seen in both bundles. */
  publishedAt?: number;
}

/** What the cluster holds. Whatever is missing or corrupt is absent. */
export interface Holdings {
  authorities?: Authorities;
  serving?: Certificate & { issuer?: Certificate };
  /** In the agents' ConfigMap. */
  agentBundle: Certificate[];
  /** The CRD's caBundle. Absent while there is no CRD with a webhook. */
  webhookBundle?: Certificate[];
}

export type Step =
  | { kind: 'createAuthority'; previous?: Authority }
  | { kind: 'storeAuthorities'; authorities: Authorities }
  | { kind: 'publishToAgents' | 'publishToWebhook'; bundle: Certificate[] }
  | { kind: 'issue'; signer: Signer };

export interface Plan {
  /** Independent of each other, and each is one write. Plan again after them. */
  steps: Step[];
  wakeAt: number;
}

/** Certificates are valid from before they are made, for hosts whose clock is behind. */
export const BACKDATE_MS = 60 * 60_000;

/** A kubelet takes up to about two minutes to bring a changed ConfigMap or Secret into a pod. */
const SPREAD_MS = 10 * 60_000;

const RENEW_AFTER_SHARE = 2 / 3;

export function spreadMs({ caLifetimeMs, lifetimeMs }: Lifetimes): number {
  return Math.min(SPREAD_MS, caLifetimeMs / 10, lifetimeMs / 3);
}

/** A rotation: make a CA; publish it beside the old one; wait; sign with it; wait; withdraw the old one. */
export function planRotation(holdings: Holdings, lifetimes: Lifetimes, now: number): Plan {
  const { authorities, agentBundle, webhookBundle } = holdings;
  const valid = <C extends Certificate>(certificate: C | undefined): C | undefined =>
    certificate && certificate.notBefore <= now && now < certificate.notAfter ? certificate : undefined;
  const serving = valid(holdings.serving);
  const plan = (steps: Step[], ...times: number[]): Plan => ({ steps, wakeAt: soonest(times, now) });

  if (authorities === undefined || !valid(authorities.current)) {
    // Only the key may be lost: what the apiservers serve stays trusted until it is replaced.
    return plan([{ kind: 'createAuthority', previous: valid(serving?.issuer) }]);
  }
  const { current, previous, publishedAt } = authorities;
  const rotateAt = renewalTime(current, lifetimes.caLifetimeMs);
  if (previous === undefined && now >= rotateAt) return plan([{ kind: 'createAuthority', previous: current }]);

  const servedByCurrent = serving?.issuer?.pem === current.pem;
  const withdrawAt = previous && servedByCurrent ? issueTime(serving) + spreadMs(lifetimes) : Infinity;
  if (previous !== undefined && (now >= withdrawAt || !valid(previous))) {
    return plan([{ kind: 'storeAuthorities', authorities: { current } }]);
  }

  const bundle = previous === undefined ? [current] : [current, previous];
  const steps: Step[] = [];
  if (!isSameBundle(agentBundle, bundle)) steps.push({ kind: 'publishToAgents', bundle });
  if (webhookBundle && !isSameBundle(webhookBundle, bundle)) steps.push({ kind: 'publishToWebhook', bundle });
  if (previous !== undefined && publishedAt === undefined && steps.length === 0) {
    steps.push({ kind: 'storeAuthorities', authorities: { ...authorities, publishedAt: now } });
  }

  const spreadAt = (publishedAt ?? Infinity) + spreadMs(lifetimes);
  const issuer = previous !== undefined && now < spreadAt && !servedByCurrent ? previous : current;
  const fits = serving?.issuer?.pem === issuer.pem;
  // One that ends with its CA cannot be bettered.
  const renewAt = fits && serving.notAfter < issuer.notAfter ? renewalTime(serving, lifetimes.lifetimeMs) : Infinity;
  if (!fits || now >= renewAt) {
    // With neither a certificate nor the old key, waiting for the new CA to spread would only prolong the outage.
    const signer = issuer.key === undefined ? (fits ? undefined : current) : { ...issuer, key: issuer.key };
    if (signer && agentBundle.some(({ pem }) => pem === signer.pem)) steps.push({ kind: 'issue', signer });
  }
  const expiries = [current, previous, serving].map((certificate) => certificate?.notAfter ?? Infinity);
  return plan(steps, rotateAt, withdrawAt, spreadAt, renewAt, ...expiries);
}

/** cert-manager changes its CA and the certificate in one write, so the old CA is kept while that write spreads. */
export function planMirror(holdings: Holdings, certManagerBundle: Certificate[], now: number): Plan {
  if (certManagerBundle.length === 0) return { steps: [], wakeAt: Infinity };
  const withdrawAt = (holdings.serving?.notBefore ?? -Infinity) + SPREAD_MS;
  const old = holdings.agentBundle.filter((kept) => !certManagerBundle.some(({ pem }) => pem === kept.pem));
  const bundle = now < withdrawAt ? [...certManagerBundle, ...old] : certManagerBundle;
  return {
    steps: isSameBundle(holdings.agentBundle, bundle) ? [] : [{ kind: 'publishToAgents', bundle }],
    wakeAt: soonest([withdrawAt], now),
  };
}

function issueTime({ notBefore }: Certificate): number {
  return notBefore + BACKDATE_MS;
}

/** A lifetime that has been shortened applies to what is already issued. */
function renewalTime(certificate: Certificate, lifetimeMs: number): number {
  const issuedAt = issueTime(certificate);
  return issuedAt + Math.min(lifetimeMs, certificate.notAfter - issuedAt) * RENEW_AFTER_SHARE;
}

function isSameBundle(a: Certificate[], b: Certificate[]): boolean {
  return a.length === b.length && a.every(({ pem }, index) => pem === b[index]?.pem);
}

function soonest(times: number[], now: number): number {
  return Math.min(...times.filter((time) => time > now));
}
