import { readFileSync } from 'node:fs';
import { APISERVER_SERVICE, DEFAULT_NAMESPACE } from '@brupop/models/names';
import {
  durationSetting,
  type Environment,
  portSetting,
  readSettings,
  SettingsError,
  textSetting,
} from '@brupop/runtime/settings';
import type { AgentOptions } from './run-agent.ts';

const SETTINGS = {
  // No default, so that an agent started by mistake cannot reach the machine that it runs on.
  HOST_API_SOCKET: textSetting("the path of the host's API socket"),
  BOOT_ID_FILE: textSetting('a path').default('/proc/sys/kernel/random/boot_id'),
  TOKEN_FILE: textSetting("the path of the pod's projected token"),
  CA_FILE: textSetting("the path of the apiserver's CA certificate"),
  POD_NAMESPACE: textSetting('a namespace').default(DEFAULT_NAMESPACE),
  BRUPOP_APISERVER_SERVICE_HOST: textSetting(
    `the address of the Service ${APISERVER_SERVICE}, which Kubernetes gives to pods that start after it exists`,
  ),
  APISERVER_SERVICE_PORT: portSetting.default(443),
  UPDATE_CHECK_INTERVAL: durationSetting({ min: '10ms', max: '7d' }).default(120_000),
};

/** `trim` also takes off a byte order mark. */
function readText(path: string): string {
  return readFileSync(path, 'utf8').trim();
}

function readBootId(path: string): string {
  try {
    const bootId = readText(path);
    if (/^[\w-]{1,128}$/.test(bootId)) return bootId;
    throw new Error('it holds something else');
  } catch (error) {
    throw new SettingsError(`BOOT_ID_FILE is ${JSON.stringify(path)}: it must hold the boot ID`, {
      cause: error,
    });
  }
}

export function agentOptions(env: Environment): Omit<AgentOptions, 'log'> {
  const settings = readSettings(SETTINGS, env);
  return {
    hostSocket: settings.HOST_API_SOCKET,
    bootId: readBootId(settings.BOOT_ID_FILE),
    checkIntervalMs: settings.UPDATE_CHECK_INTERVAL,
    apiserver: {
      host: settings.BRUPOP_APISERVER_SERVICE_HOST.replace(/^\[(.*)\]$/, '$1'),
      port: settings.APISERVER_SERVICE_PORT,
      serverName: `${APISERVER_SERVICE}.${settings.POD_NAMESPACE}.svc`,
      readToken: () => readText(settings.TOKEN_FILE),
      readCa: () => readText(settings.CA_FILE),
    },
  };
}
