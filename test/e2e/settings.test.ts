import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { runCommand } from '@brupop/sandbox/system/command';
import { installationRoot } from '@brupop/sandbox/system/installation';

/** Complete, so that each case has one fault. Nothing here exists, and no program gets as far as to look. */
const VALID = {
  POD_NAMESPACE: 'brupop',
  POD_NAME: 'pod',
  POD_UID: 'uid',
  MY_NODE_NAME: 'node-1',
  KUBERNETES_SERVICE_HOST: '127.0.0.1',
  KUBERNETES_SERVICE_PORT: '1',
  LISTEN_ADDRESS: '127.0.0.1',
  SERVICE_ACCOUNT_DIR: '/nonexistent',
  TLS_DIR: '/nonexistent',
  HOST_API_SOCKET: '/nonexistent/api.sock',
  TOKEN_FILE: '/nonexistent/token',
  CA_FILE: '/nonexistent/ca.crt',
  BRUPOP_APISERVER_SERVICE_HOST: '127.0.0.1',
};

test.each([
  ['agent', 'HOST_API_SOCKET', '', /the path of/],
  ['agent', 'UPDATE_CHECK_INTERVAL', 'often', /a duration such as/],
  ['agent', 'LOGGING_FORMATTER', 'xml', /full, compact, pretty/],
  ['apiserver', 'APISERVER_INTERNAL_PORT', '70000', /1 to 65535/],
  ['apiserver', 'TRACING_FILTER_DIRECTIVE', 'loud', /trace, debug, info/],
  ['controller', 'MAX_CONCURRENT_UPDATE', '0', /unlimited/],
  ['controller', 'MAX_CONCURRENT_UPDATE', 'two\nlines', /unlimited/],
  ['controller', 'SCHEDULER_CRON_EXPRESSION', 'at night', /second/],
  ['controller', 'EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC', '-1', /seconds/],
  ['controller', 'TIMEOUTS', 'nap=5s', /drain/],
  ['controller', 'CERTIFICATE_SOURCE', 'vault', /cert-manager/],
])('brupop#428: the %s stops with one line when %s is %j', async (program, name, value, accepted) => {
  const bundle = join(installationRoot(), 'dist', `${program}.cjs`);
  const { code, stdout, stderr } = await runCommand(process.execPath, [bundle], {
    env: { ...VALID, [name]: value },
    signal: AbortSignal.timeout(60_000),
  });
  const lines = (stdout + stderr).trimEnd().split('\n');
  expect(lines).toEqual([expect.stringContaining(name)]);
  expect(lines[0]).toMatch(accepted);
  expect(code).toBe(1);
});
