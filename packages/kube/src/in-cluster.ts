import { errorText } from '@brupop/runtime/errors';
import { type Environment, portSetting, readSettings, SettingsError, textSetting } from '@brupop/runtime/settings';
import { KubeClient } from './client.ts';
import { inClusterCredentials } from './credentials.ts';

/** The client of a program that runs in a pod. */
export function inClusterClient(env: Environment, fieldManager: string): KubeClient {
  const settings = readSettings(
    {
      KUBERNETES_SERVICE_HOST: textSetting("the Kubernetes API server's address"),
      KUBERNETES_SERVICE_PORT: portSetting,
      SERVICE_ACCOUNT_DIR: textSetting('a folder').default('/var/run/secrets/kubernetes.io/serviceaccount'),
    },
    env,
  );
  try {
    const credentials = inClusterCredentials({
      host: settings.KUBERNETES_SERVICE_HOST,
      port: settings.KUBERNETES_SERVICE_PORT,
      serviceAccountDir: settings.SERVICE_ACCOUNT_DIR,
    });
    return new KubeClient({ credentials, fieldManager });
  } catch (error) {
    throw new SettingsError(`SERVICE_ACCOUNT_DIR must be a folder that holds token and ca.crt: ${errorText(error)}`);
  }
}
