import { OPERATOR_IMAGE } from './images.ts';

const SERVER = `require('node:http').createServer((_, response) => response.end('ok')).listen(8080);
process.on('SIGTERM', () => process.exit());`;

/** Each request has a connection of its own and no retry. It is ready once its node's kube-proxy has let one through. */
const CLIENT = `const http = require('node:http');
let ready = false;
const call = () => new Promise((resolve) => {
  const request = http.get({ host: process.env.WEB_SERVICE_HOST, agent: false, timeout: 10000 }, (response) => {
    response.resume().on('end', () => resolve(response.statusCode === 200 ? 'SERVED' : 'FAILED ' + response.statusCode));
  });
  request.on('timeout', () => request.destroy(new Error('timeout'))).on('error', (error) => resolve('FAILED ' + error.message));
});
(async () => {
  for (;;) {
    const result = await call();
    if (!ready && result === 'SERVED') ready = http.createServer((_, response) => response.end()).listen(8080);
    if (ready) console.log(result);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
})();`;

function workload(kind: string, name: string, script: string, spec: object, lifecycle?: object) {
  const container = {
    name,
    image: OPERATOR_IMAGE,
    command: ['node', '-e', script],
    readinessProbe: { httpGet: { port: 8080 }, periodSeconds: 1, timeoutSeconds: 5 },
    resources: { limits: { memory: '96Mi' } },
    lifecycle,
  };
  const template = { metadata: { labels: { app: name } }, spec: { containers: [container] } };
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name },
    spec: { selector: { matchLabels: { app: name } }, template, ...spec },
  };
}

/** A three-replica Service, with the usual pause before its pods stop so that kube-proxy lets go of them first. */
export const WEB = JSON.stringify({
  apiVersion: 'v1',
  kind: 'List',
  items: [
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'web' },
      spec: { selector: { app: 'web' }, ports: [{ port: 80, targetPort: 8080 }] },
    },
    {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: 'web' },
      spec: { maxUnavailable: 1, selector: { matchLabels: { app: 'web' } } },
    },
    workload('Deployment', 'web', SERVER, { replicas: 3 }, { preStop: { exec: { command: ['sleep', '4'] } } }),
  ],
});

/** One on each node, so that some are calling at every moment of a rollout. */
export const CLIENTS = JSON.stringify(workload('DaemonSet', 'client', CLIENT, {}));
