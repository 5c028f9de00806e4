import { join } from 'node:path';
import { collectionPath, Resources } from '@brupop/kube/paths';
import { GROUP } from '@brupop/models/names';
import { sleep } from '@brupop/runtime/clock';
import { runCommand } from '@brupop/sandbox/system/command';
import { installationRoot } from '@brupop/sandbox/system/installation';
import { measured, type Measurement, medianOf, timeMs } from '../measurement.ts';
import type { Fleet, Server } from './fleet.ts';
import { fetchText } from './http.ts';

/** Long enough for every watch to be renewed. */
const IDLE_MS = 60_000;
const MEMORY_LIMIT_MIB = 256;

export async function measureIdle(fleet: Fleet): Promise<Measurement[]> {
  // The rollout has moved a controller, which may still be listing.
  await fleet.until('both controllers', () => fleet.replicas('controller').every(({ ready }) => ready));
  await fleet.untilSilent();
  const [lines, before, since] = [(await fleet.logLines()).length, fleet.usage('controller'), Date.now()];
  await sleep(IDLE_MS, fleet.sandbox.signal);
  const cpuMs = [...fleet.usage('controller')].map(([pid, usage]) => usage.cpuMs - (before.get(pid)?.cpuMs ?? 0));
  return [
    measured('Idle: CPU of the busier controller', (100 * Math.max(...cpuMs)) / (Date.now() - since), '% of a core', 1),
    measured('Idle: writes in a minute', await fleet.writesSince(since), '', 0),
    measured('Idle: log lines in a minute', (await fleet.logLines()).length - lines, '', 0),
  ];
}

/** Over the whole run so far, and every process that the program has had. */
export function measureMemory(fleet: Fleet, programs: Server[] = ['controller', 'apiserver']): Measurement[] {
  return programs.flatMap((program) => {
    const usages = [...fleet.usage(program).values()];
    return [
      measured(
        `Peak resident memory, ${program}`,
        Math.max(...usages.map(({ peakMiB }) => peakMiB)),
        'MiB',
        MEMORY_LIMIT_MIB,
      ),
      measured(
        `Peak anonymous memory, ${program}`,
        Math.max(...usages.map(({ peakAnonymousMiB }) => peakAnonymousMiB)),
        'MiB',
      ),
    ];
  });
}

/** Every command that ends by itself and leaves the fleet as it is, on a fleet that has gone from `from` to `to`. */
export async function timeCommands(fleet: Fleet, from: string, to: string): Promise<Measurement[]> {
  const { kubeconfig, kubectl } = fleet.sandbox.files;
  const brupop = [join(installationRoot(), 'dist', 'brupop.js'), '--kubeconfig', kubeconfig];
  const commands = [
    ...['status', 'why node-1', 'plan', 'history', 'history node-1', `wait --version ${to}`, 'doctor', 'retry node-1'],
    ...['pause', 'resume', `expedite ${to} --dry-run`, `rollback --from ${to} --to ${from} --dry-run`],
  ];
  const time = async (name: string, file: string, args: string[]): Promise<Measurement> => {
    const ms = await timeMs(async () => {
      const { code, stderr } = await runCommand(file, args, { signal: fleet.sandbox.signal });
      if (code !== 0) throw new Error(`${name} exited with ${code}: ${stderr}`);
    });
    return measured(`\`${name}\``, ms / 1000, 's');
  };
  const measurements = [await time('kubectl get brs', kubectl, ['get', 'brs', '--all-namespaces'])];
  for (const command of commands) {
    measurements.push(await time(`brupop ${command}`, process.execPath, [...brupop, ...command.split(' ')]));
  }
  return measurements;
}

export async function timeEndpoints(fleet: Fleet): Promise<Measurement[]> {
  const { client, namespace } = fleet.sandbox;
  const scrapeMs = (url: string): Promise<number> => medianOf(5, () => timeMs(() => fetchText(`${url}/metrics`)));
  const controllerMs: number[] = [];
  for (const url of fleet.urls('controller')) controllerMs.push(await scrapeMs(url));

  const [apiserver = ''] = fleet.urls('apiserver');
  const shadows = await client.list<object>(collectionPath(Resources.shadows, namespace));
  const review = (objects: object[]): string =>
    JSON.stringify({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'ConversionReview',
      request: { uid: 'bench', desiredAPIVersion: `${GROUP}/v1`, objects },
    });
  const convertMs = (reviews: string[]): Promise<number> =>
    timeMs(async () => {
      for (const json of reviews) {
        const answer = await fetchText(`${apiserver}/crdconvert`, { json });
        if (!answer.includes('"Success"')) throw new Error(`The conversion failed: ${answer.slice(-300)}`);
      }
    });
  return [
    measured('`/metrics` of the slower controller', Math.max(...controllerMs), 'ms'),
    measured('`/metrics` of an apiserver', await scrapeMs(apiserver), 'ms'),
    measured('Converting every shadow in one request', await convertMs([review(shadows)]), 'ms'),
    measured(
      'Converting every shadow in a request each',
      await convertMs(shadows.map((shadow) => review([shadow]))),
      'ms',
    ),
  ];
}
