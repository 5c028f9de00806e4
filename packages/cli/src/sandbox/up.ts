import { once } from 'node:events';
import inc from 'semver/functions/inc.js';
import { shellQuote } from '@brupop/sandbox/files';
import { readValues } from '@brupop/sandbox/operator/values';
import { print, say } from '../terminal/print.ts';
import { withSandbox } from './session.ts';

export interface UpFlags {
  dir: string;
  nodes: number;
  zones: number;
  from: string;
  download: number;
  reboot: number;
  values?: string;
}

export async function up({ download, reboot, values: valuesFile, ...flags }: UpFlags): Promise<void> {
  const values = valuesFile === undefined ? {} : await readValues(valuesFile);
  await withSandbox({ ...flags, values, durations: { download, reboot }, progress: say }, async (sandbox, ended) => {
    const { dir, kubeconfig, kubectl } = sandbox.files;
    print([
      'The sandbox is ready, and runs until Ctrl-C. In another terminal:',
      '',
      `  export KUBECONFIG=${shellQuote(kubeconfig)}`,
      `  brupop sandbox release ${inc(flags.from, 'minor') ?? ''} --dir ${shellQuote(dir)}`,
      `  ${shellQuote(kubectl)} get brs -n ${sandbox.namespace} --watch`,
      '',
    ]);
    if (!ended.aborted) await once(ended, 'abort');
  });
  say('The sandbox has stopped.');
}
