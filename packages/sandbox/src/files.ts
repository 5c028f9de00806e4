import { existsSync } from 'node:fs';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { errorText } from '@brupop/runtime/errors';
import { SandboxError } from './errors.ts';

/** Where everything lies in a sandbox's folder. */
export class SandboxFiles {
  readonly dir: string;
  readonly kubeconfig: string;
  readonly kubectl: string;
  readonly helm: string;
  readonly logs: string;
  readonly hostLog: string;
  readonly ready: string;
  /** The control plane's logs and credentials, and the Helm values. Its presence marks the folder as a sandbox's. */
  readonly internal: string;
  /** A link to the socket on which a running sandbox takes commands. */
  readonly control: string;
  readonly auditLog: string;
  readonly kubeletLog: string;

  constructor(dir: string) {
    this.dir = resolve(dir);
    this.kubeconfig = join(this.dir, 'kubeconfig');
    this.kubectl = join(this.dir, 'bin', 'kubectl');
    this.helm = join(this.dir, 'bin', 'helm');
    this.logs = join(this.dir, 'logs');
    this.hostLog = join(this.dir, 'hosts.jsonl');
    this.ready = join(this.dir, 'ready');
    this.internal = join(this.dir, 'sandbox-state');
    this.control = join(this.internal, 'control');
    this.auditLog = join(this.internal, 'audit.jsonl');
    this.kubeletLog = join(this.internal, 'kubelet.log');
  }

  podLog(pod: string): string {
    return join(this.logs, `${pod}.log`);
  }

  /** Clears away an earlier sandbox's files, and refuses to overwrite anybody else's. */
  async prepare(): Promise<void> {
    const ours = [this.kubeconfig, this.kubectl, this.helm, this.hostLog];
    const foreign = existsSync(this.internal) ? undefined : ours.find((path) => existsSync(path));
    if (foreign) throw new SandboxError(`${foreign} was not made by a sandbox. Move it, or choose another folder.`);
    try {
      for (const path of [this.ready, ...ours, this.internal]) await rm(path, { recursive: true, force: true });
      for (const path of [this.logs, join(this.dir, 'bin')]) await mkdir(path, { recursive: true });
      const podLogs = (await readdir(this.logs)).filter((name) =>
        /^brupop-(agent|apiserver|controller)-.*\.log$/.test(name),
      );
      for (const name of podLogs) await rm(join(this.logs, name));
      await mkdir(this.internal, { mode: 0o700 });
    } catch (error) {
      throw new SandboxError(`${this.dir} cannot be the sandbox's folder: ${errorText(error)}`);
    }
  }

  /** Scripts rather than links, so that they never reach for the user's own kubeconfig or caches. */
  async writeLaunchers(programs: { kubectl: string; helm: string }): Promise<void> {
    const cache = join(this.internal, 'cache');
    const caches = ['KUBECACHEDIR', 'HELM_CACHE_HOME', 'HELM_CONFIG_HOME', 'HELM_DATA_HOME'];
    const lines = [
      '#!/bin/sh',
      'unset HELM_KUBEAPISERVER HELM_KUBECONTEXT HELM_KUBETOKEN HELM_DRIVER HTTPS_PROXY https_proxy',
      `export KUBECONFIG=${shellQuote(this.kubeconfig)}`,
      ...caches.map((name) => `export ${name}=${shellQuote(cache)}`),
    ];
    for (const name of ['kubectl', 'helm'] as const) {
      await writeFile(this[name], [...lines, `exec ${shellQuote(programs[name])} "$@"\n`].join('\n'), { mode: 0o755 });
    }
  }
}

export function shellQuote(text: string): string {
  return /^[\w./+-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
