import { readFile } from 'node:fs/promises';
import { DEFAULT_NAMESPACE } from '@brupop/models/names';
import { race } from '../pace/arena.ts';
import type { Entrant } from '../pace/contender.ts';
import type { Row } from '../report.ts';

const NODES = 4;

/** Lets upstream update one node, and applies our manifest over it as soon as it has cordoned the second. */
export async function switchFrom(upstream: Entrant, progress: (line: string) => void): Promise<Row[]> {
  progress("A switch in the middle of upstream's rollout");
  const app = { replicas: NODES, start: '2s', stop: '5s', budget: { maxUnavailable: 1 } };
  const course = {
    nodes: Array.from({ length: NODES }, () => ({})),
    durations: { download: 2000, reboot: 5000 },
    workloads: [app],
  };
  return race(upstream, course, async ({ sandbox, observer, hostEvents, finished }) => {
    await observer.until("upstream's second cordon", () => observer.outages.length === 2, 15 * 60_000);
    const switched = Date.now();
    await sandbox.kubectl(['apply', '--filename', '-'], { input: await readFile('deploy/brupop.yaml', 'utf8') });
    const end = await finished();
    await sandbox.kubectl(['wait', '--for=condition=Ready', 'brp/default', '--timeout=1m']);
    progress(await sandbox.kubectl(['get', 'brs', '--namespace', DEFAULT_NAMESPACE]));

    const overlaps = observer.outages.filter(
      ({ cordoned }, index) => cordoned < (observer.outages[index - 1]?.uncordoned ?? 0),
    );
    const reboots = hostEvents('reboot');
    const row = (subject: string, value: number, expected: number): Row => ({
      measure: 'Switch from upstream',
      subject,
      value,
      unit: '',
      target: String(expected),
      met: value === expected,
    });
    return [
      row('reboots by upstream', reboots.filter((time) => time < switched).length, 1),
      row('reboots in all', reboots.length, NODES),
      row('cordons in all', observer.outages.length, NODES),
      row('cordons that overlap', overlaps.length, 0),
      {
        measure: 'Switch from upstream',
        subject: 'from the apply to the end',
        value: (end - switched) / 1000,
        unit: 's',
      },
    ];
  });
}
