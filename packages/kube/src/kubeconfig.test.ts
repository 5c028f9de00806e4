import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { kubeconfigCredentials } from './kubeconfig.ts';

const dir = mkdtempSync(join(tmpdir(), 'brupop-kubeconfig-'));
afterAll(() => rmSync(dir, { recursive: true }));

function saved(name: string, text: string) {
  writeFileSync(join(dir, name), text);
  return join(dir, name);
}

const plugin = `console.log(JSON.stringify({ status: { token: 'from-plugin' } }))`;
const text = `
current-context: plain
clusters:
  - { name: a, cluster: { server: 'https://127.0.0.1:1' } }
  - { name: b, cluster: { server: 'https://[::1]:2', proxy-url: 'http://127.0.0.1:3' } }
users:
  - { name: token, user: { token: secret } }
  - { name: plugin, user: { exec: ${JSON.stringify({ command: process.execPath, args: ['-e', plugin] })} } }
contexts:
  - { name: plain, context: { cluster: a, user: token, namespace: ns } }
  - { name: eks, context: { cluster: b, user: plugin } }
`;
const kubeconfig = saved('config', text);

test.each([text, `\uFEFF${text.replaceAll('\n', '\r\n')}`])(
  'takes the current context, however it was saved (%#)',
  async (text) => {
    const credentials = kubeconfigCredentials({ kubeconfig: saved('variant', text) });
    expect(credentials).toMatchObject({ server: 'https://127.0.0.1:1', context: 'plain', namespace: 'ns' });
    expect((await credentials.authorize()).headers).toEqual({ Authorization: 'Bearer secret' });
  },
);

test('runs an exec plugin once for many requests, and goes through the proxy', async () => {
  const credentials = kubeconfigCredentials({ kubeconfig, context: 'eks' });
  const [first, second] = await Promise.all([credentials.authorize(), credentials.authorize()]);
  expect(first).toMatchObject({ headers: { Authorization: 'Bearer from-plugin' }, agent: { proxy: { port: '3' } } });
  expect(second).toBe(first);
});

test('an unknown context names the known ones', () => {
  expect(() => kubeconfigCredentials({ kubeconfig, context: 'x' })).toThrow(
    'no context "x". Its contexts: plain, eks.',
  );
});

test('a broken file is named, and not quoted', () => {
  const broken = saved('broken', 'users: [\ntoken: secret: {');
  expect(() => kubeconfigCredentials({ kubeconfig: broken })).toThrow(
    /^Cannot read the kubeconfig \S+broken: (?!.*secret).*$/,
  );
});
