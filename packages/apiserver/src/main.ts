import { inClusterClient } from '@brupop/kube/in-cluster';
import { DEFAULT_NAMESPACE, FieldManager } from '@brupop/models/names';
import { runProgram } from '@brupop/runtime/program';
import { integerSetting, portSetting, readSettings, textSetting } from '@brupop/runtime/settings';
import { serve } from './server.ts';

runProgram('apiserver', ({ log, signal, env }) => {
  const settings = readSettings(
    {
      POD_NAMESPACE: textSetting('a namespace').default(DEFAULT_NAMESPACE),
      APISERVER_INTERNAL_PORT: portSetting.default(8443),
      LISTEN_ADDRESS: textSetting('an IP address').optional(),
      MEMORY_LIMIT_BYTES: integerSetting(0, Number.MAX_SAFE_INTEGER).default(process.constrainedMemory()),
      TLS_DIR: textSetting('the folder that holds tls.crt and tls.key'),
    },
    env,
  );
  return serve(
    {
      client: inClusterClient(env, FieldManager.apiserver),
      logger: log,
      namespace: settings.POD_NAMESPACE,
      tlsDir: settings.TLS_DIR,
      memoryLimitBytes: settings.MEMORY_LIMIT_BYTES,
      host: settings.LISTEN_ADDRESS,
      port: settings.APISERVER_INTERNAL_PORT,
    },
    signal,
  );
});
