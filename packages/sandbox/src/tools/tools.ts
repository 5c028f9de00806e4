import { join } from 'node:path';
import { SandboxError } from '../errors.ts';
import { install, type InstallOptions } from './install.ts';

export const DEFAULT_KUBERNETES_VERSION = '1.34.3';

const ETCD = 'etcd=3.4.16';

/** The programs that come alone, each with its conda-forge package. */
const PACKAGES = {
  helm: 'kubernetes-helm=4.2.0',
  prometheus: 'prometheus=2.34.0',
  actionlint: 'actionlint=1.7.12',
} as const;

export type ToolName = keyof typeof PACKAGES;

export interface KubernetesTools {
  version: string;
  etcd: string;
  apiserver: string;
  controllerManager: string;
  scheduler: string;
  kubectl: string;
}

/** The path of a pinned program, which is installed on first use. */
export async function tool(name: ToolName, options: InstallOptions = {}): Promise<string> {
  return join(await install([PACKAGES[name]], options), name);
}

/** The control plane and kubectl, in the version that BRUPOP_KUBERNETES_VERSION names. */
export async function kubernetesTools(options: InstallOptions = {}): Promise<KubernetesTools> {
  const version = versionSetting('BRUPOP_KUBERNETES_VERSION', '1.30.3', options) ?? DEFAULT_KUBERNETES_VERSION;
  const bin = await install([`kubernetes-server=${version}`, `kubernetes-client=${version}`, ETCD], options);
  return {
    version,
    etcd: join(bin, 'etcd'),
    apiserver: join(bin, 'kube-apiserver'),
    controllerManager: join(bin, 'kube-controller-manager'),
    scheduler: join(bin, 'kube-scheduler'),
    kubectl: join(bin, 'kubectl'),
  };
}

/** The Node.js that runs the operator's programs: the version that BRUPOP_NODE_VERSION names, or else this one. */
export async function nodeBinary(options: InstallOptions = {}): Promise<string> {
  const version = versionSetting('BRUPOP_NODE_VERSION', '24.16.0', options);
  return version === undefined ? process.execPath : join(await install([`nodejs=${version}`], options), 'node');
}

function versionSetting(name: string, example: string, { env = process.env }: InstallOptions): string | undefined {
  const text = env[name]?.trim();
  if (!text) return undefined;
  const version = /^v?(\d+\.\d+\.\d+)$/i.exec(text)?.[1];
  if (version === undefined) {
    throw new SandboxError(`${name} is ${JSON.stringify(text)}, but must be a full version such as ${example}.`);
  }
  return version;
}
