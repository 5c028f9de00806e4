import { readFile } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { basename, join } from 'node:path';
import { createAuthority, issueServing } from '@brupop/controller/certificates/issue';
import { APISERVER_SERVICE, DEFAULT_NAMESPACE, SHADOW_CRD } from '@brupop/models/names';
import type { Container } from '@brupop/sandbox/kubelet/container';
import type { PodContext } from '@brupop/sandbox/kubelet/runtime';
import type { Sandbox } from '@brupop/sandbox/sandbox';
import { freePort, listen } from '@brupop/sandbox/system/addresses';
import { parseAllDocuments } from 'yaml';
import type { Contender } from '../pace/contender.ts';
import { inPod, installApiclient } from './pod.ts';

const SERVICE_NAME = `${APISERVER_SERVICE}.${DEFAULT_NAMESPACE}.svc`;
const DAY_MS = 24 * 3_600_000;

/** What cert-manager would do. Returns the Secrets, and the CA for the CRD. */
async function certificates(): Promise<{ secrets: object[]; ca: string }> {
  const now = Date.now();
  const ca = await createAuthority(DAY_MS, now);
  const signer = { ...ca, notBefore: now, notAfter: now + DAY_MS };
  const { pem, key } = await issueServing(signer, [SERVICE_NAME, `${SERVICE_NAME}.cluster.local`], DAY_MS, now);
  const secrets = ['brupop-apiserver-certificate', 'brupop-apiserver-client-certificate'].map((name) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name, namespace: DEFAULT_NAMESPACE },
    stringData: { 'tls.crt': pem, 'tls.key': key, 'ca.crt': ca.pem },
  }));
  return { secrets, ca: ca.pem };
}

/** Upstream dials the Kubernetes API by name, on port 443. */
async function serveApiOn443({ controlPlane, signal }: Sandbox): Promise<void> {
  const server = createServer((client) => {
    const api = connect({ host: controlPlane.host, port: controlPlane.port, noDelay: true });
    client
      .on('error', () => api.destroy())
      .pipe(api)
      .on('error', () => client.destroy())
      .pipe(client);
  });
  await listen(server, controlPlane.host, 443);
  signal.addEventListener('abort', () => server.close());
}

/** `dir` holds upstream's `agent`, `apiserver` and `controller`, and its `bottlerocket-update-operator.yaml`. */
export function upstream(dir: string, scratch: string): Contender {
  const hosts: Record<string, string> = {};
  let installed = (): void => undefined;
  const ready = new Promise<void>((resolve) => (installed = resolve));

  async function start(context: PodContext, program: string): Promise<Container> {
    await ready;
    const launch = await context.prepare();
    // Its apiserver listens on every address, and all pods share one network.
    const port = await freePort('0.0.0.0');
    const own = {
      ...launch,
      env: { ...launch.env, APISERVER_INTERNAL_PORT: String(port) },
      ports: new Map([...launch.ports.keys()].map((declared) => [declared, port])),
    };
    return context.spawn(await inPod(context, own, scratch, { argv: [join(dir, program)], hosts }));
  }

  return {
    runner(context) {
      const command = context.pod.spec?.containers[0]?.command?.[0];
      return command?.startsWith('./') ? start(context, basename(command)) : undefined;
    },
    async install(sandbox) {
      await installApiclient(scratch);
      await serveApiOn443(sandbox);
      const documents = parseAllDocuments(await readFile(join(dir, 'bottlerocket-update-operator.yaml'), 'utf8'));
      const objects = documents.map((document) => document.toJS() as { apiVersion: string } | null);
      const { secrets, ca } = await certificates();
      const items = [
        ...objects.filter((object) => object && !object.apiVersion.startsWith('cert-manager.io')),
        ...secrets,
      ];
      await sandbox.kubectl(['apply', '--filename', '-'], {
        input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
      });
      const patch = {
        spec: { conversion: { webhook: { clientConfig: { caBundle: Buffer.from(ca).toString('base64') } } } },
      };
      await sandbox.kubectl(['patch', 'crd', SHADOW_CRD, '--type=merge', '--patch', JSON.stringify(patch)]);

      const ours = ['--namespace', DEFAULT_NAMESPACE];
      hosts['kubernetes.default.svc'] = sandbox.controlPlane.host;
      hosts[`${SERVICE_NAME}.cluster.local`] = await sandbox.kubectl([
        'get',
        'service',
        APISERVER_SERVICE,
        ...ours,
        '-o=jsonpath={.spec.clusterIP}',
      ]);
      installed();
      await sandbox.kubectl(['rollout', 'status', 'deployment', ...ours, '--timeout=3m']);
    },
    release(sandbox, version) {
      sandbox.release(version);
      return Promise.resolve();
    },
  };
}
