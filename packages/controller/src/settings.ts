import type { ControllerDefaults } from '@brupop/models/ledger';
import { DEFAULT_NAMESPACE } from '@brupop/models/names';
import {
  choiceSetting,
  durationSetting,
  type Environment,
  portSetting,
  readSettings,
  textSetting,
} from '@brupop/runtime/settings';
import { type CertificateSettings, readCertificateSettings } from './certificates/settings.ts';
import { NOTIFY_FORMATS } from './notify/payload.ts';
import { readControllerDefaults } from './policy/defaults.ts';

export interface ControllerSettings {
  defaults: ControllerDefaults;
  certificates: CertificateSettings;
  namespace: string;
  podName: string;
  podUid: string;
  leaseMs: number | undefined;
  listen: { address: string | undefined; port: number };
  notify: { urlFile: string; format: (typeof NOTIFY_FORMATS)[number] } | undefined;
}

export function readControllerSettings(env: Environment): ControllerSettings {
  const defaults = readControllerDefaults(env);
  const certificates = readCertificateSettings(env);
  const given = readSettings(
    {
      POD_NAMESPACE: textSetting('a namespace').default(DEFAULT_NAMESPACE),
      POD_NAME: textSetting("the pod's name"),
      POD_UID: textSetting("the pod's UID"),
      LEASE_DURATION: durationSetting({ min: '1s', max: '5m' }).optional(),
      LISTEN_ADDRESS: textSetting('an IP address').optional(),
      METRICS_PORT: portSetting.default(8080),
      NOTIFY_URL_FILE: textSetting("the file that holds the webhook's URL").optional(),
      NOTIFY_FORMAT: choiceSetting(NOTIFY_FORMATS).default('slack'),
    },
    env,
  );
  return {
    defaults,
    certificates,
    namespace: given.POD_NAMESPACE,
    podName: given.POD_NAME,
    podUid: given.POD_UID,
    leaseMs: given.LEASE_DURATION,
    listen: { address: given.LISTEN_ADDRESS, port: given.METRICS_PORT },
    notify:
      given.NOTIFY_URL_FILE === undefined ? undefined : { urlFile: given.NOTIFY_URL_FILE, format: given.NOTIFY_FORMAT },
  };
}
