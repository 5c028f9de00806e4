import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { stringify } from 'yaml';

/** All are administrators. Their names tell them apart in the audit log. */
export const USERS = {
  admin: 'sandbox-admin',
  kubelet: 'sandbox-kubelet',
  controllerManager: 'system:kube-controller-manager',
  scheduler: 'system:kube-scheduler',
} as const;
export type User = keyof typeof USERS;

export interface Access {
  server: string;
  token: string;
  /** PEM. */
  ca: string;
}

const PRIVATE = { mode: 0o600 };

export async function writeTokens(file: string): Promise<Record<User, string>> {
  const users = Object.entries(USERS).map(([user, name]) => ({ user, name, token: randomBytes(24).toString('hex') }));
  await writeFile(file, users.map(({ name, token }) => `${token},${name},${name},system:masters\n`).join(''), PRIVATE);
  return Object.fromEntries(users.map(({ user, token }) => [user, token])) as Record<User, string>;
}

export async function writeSigningKey(file: string): Promise<void> {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  await writeFile(file, privateKey.export({ type: 'sec1', format: 'pem' }), PRIVATE);
}

export async function writeKubeconfig(file: string, { server, token, ca }: Access): Promise<void> {
  const name = 'brupop-sandbox';
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': Buffer.from(ca).toString('base64') } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
  await writeFile(file, stringify(config, { lineWidth: 0 }), PRIVATE);
}
