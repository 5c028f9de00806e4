import { choiceSetting, durationSetting, type Environment, readSettings } from '@brupop/runtime/settings';

const DAY_MS = 24 * 60 * 60_000;

export interface Lifetimes {
  caLifetimeMs: number;
  /** Of the serving certificate, which never outlives its CA. */
  lifetimeMs: number;
}

export interface CertificateSettings extends Lifetimes {
  source: 'controller' | 'cert-manager';
}

export const DEFAULT_LIFETIMES: Lifetimes = { caLifetimeMs: 1825 * DAY_MS, lifetimeMs: 90 * DAY_MS };

export function readCertificateSettings(env: Environment): CertificateSettings {
  const lifetime = durationSetting({ min: '5s', max: '36500d' });
  const settings = readSettings(
    {
      CERTIFICATE_SOURCE: choiceSetting(['controller', 'cert-manager']).default('controller'),
      CA_LIFETIME: lifetime.default(DEFAULT_LIFETIMES.caLifetimeMs),
      CERTIFICATE_LIFETIME: lifetime.default(DEFAULT_LIFETIMES.lifetimeMs),
    },
    env,
  );
  return {
    source: settings.CERTIFICATE_SOURCE,
    caLifetimeMs: settings.CA_LIFETIME,
    lifetimeMs: settings.CERTIFICATE_LIFETIME,
  };
}
