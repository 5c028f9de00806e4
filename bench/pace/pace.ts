import type { NodeOptions } from '@brupop/sandbox/kubelet/kubelets';
import { median, type Row } from '../report.ts';
import { PATIENCE_MS, race } from './arena.ts';
import { BRUPOP_TS, type Entrant } from './contender.ts';
import { slowestHandOver } from './hand-over.ts';

type Measure = (peers: readonly Entrant[], progress: (line: string) => void) => Promise<Row[]>;

const OURS = BRUPOP_TS.name;

function plainNodes(count: number): NodeOptions[] {
  return Array.from({ length: count }, () => ({}));
}

function atMost(measure: string, value: number, unit: string, limit: number): Row {
  return { measure, subject: OURS, value, unit, target: `at most ${limit} ${unit}`.trim(), met: value <= limit };
}

/** A peer's time, and how many times ours goes into it. */
function compared(measure: string, peer: string, theirs: number, ours: number, factor?: number): Row[] {
  const ratio = theirs / ours;
  const goal = factor === undefined ? {} : { target: `at least ${factor}x`, met: ratio >= factor };
  return [
    { measure, subject: peer, value: theirs, unit: 's' },
    { measure, subject: `${peer} / ${OURS}`, value: ratio, unit: 'x', ...goal },
  ];
}

/** A peer needs a minute or more for each node, so it is stopped after three gaps. */
const gap: Measure = async (peers, progress) => {
  const nodes = 20;
  const gapOf = (entrant: Entrant, reboots: number): Promise<number> => {
    progress(`Reboot to reboot: ${entrant.name}`);
    return race(entrant, { nodes: plainNodes(nodes), spareNode: {} }, async ({ observer, hostEvents }) => {
      await observer.until(`${reboots} reboots`, () => hostEvents('reboot').length >= reboots, PATIENCE_MS);
      const times = hostEvents('reboot');
      return median(times.slice(1).map((time, index) => time - (times[index] ?? NaN))) / 1000;
    });
  };
  const measure = 'Reboot to reboot, instant hosts, median';
  const ours = await gapOf(BRUPOP_TS, nodes);
  const rows = [atMost(measure, ours, 's', 0.3)];
  for (const peer of peers)
    rows.push(...compared(measure, peer.name, await gapOf(peer, 4), ours, peer.name === 'upstream' ? 100 : undefined));
  return rows;
};

const rollout: Measure = async (peers, progress) => {
  const [nodes, download, reboot, podSeconds] = [6, 20_000, 30_000, 5];
  // Replacements start while the evicted pods stop, so each node costs one stop and one reboot.
  const floor = (download + nodes * (podSeconds * 1000 + reboot)) / 1000;
  const app = { replicas: nodes, start: `${podSeconds}s`, stop: `${podSeconds}s`, budget: { maxUnavailable: '50%' } };
  const run = (entrant: Entrant): Promise<{ seconds: number; idle: number }> => {
    progress(`Six nodes: ${entrant.name}`);
    const course = { nodes: plainNodes(nodes), durations: { download, reboot }, workloads: [app, app, app] };
    return race(entrant, course, async ({ observer, hostEvents, finished }) => {
      const end = await finished();
      const idle = observer.outages.map(({ node, cordoned, uncordoned = end, firstEviction = 0, lastPodGone = 0 }) => {
        const down = (hostEvents('boot', node)[0] ?? NaN) - (hostEvents('reboot', node)[0] ?? NaN);
        return uncordoned - cordoned - (lastPodGone - firstEviction) - down;
      });
      return { seconds: (end - Math.min(...hostEvents('prepare'))) / 1000, idle: Math.max(...idle) / 1000 };
    });
  };
  const [measure, idleMeasure] = ['Rollout of 6 nodes', 'Cordoned beyond drain and reboot, worst node'];
  const ours = await run(BRUPOP_TS);
  const rows: Row[] = [
    { measure, subject: 'the floor', value: floor, unit: 's' },
    {
      measure,
      subject: OURS,
      value: ours.seconds,
      unit: 's',
      target: 'within 5% of the floor',
      met: ours.seconds <= floor * 1.05,
    },
  ];
  const idleRows = [atMost(idleMeasure, ours.idle, 's', 0.5)];
  for (const peer of peers) {
    const theirs = await run(peer);
    rows.push(...compared(measure, peer.name, theirs.seconds, ours.seconds, 2));
    idleRows.push({ measure: idleMeasure, subject: peer.name, value: theirs.idle, unit: 's' });
  }
  return [...rows, ...idleRows];
};

const evictions: Measure = async (_peers, progress) => {
  progress('Evictions in a 30-node rollout');
  const app = { replicas: 30, budget: { maxUnavailable: '25%' } };
  const course = { nodes: plainNodes(30), durations: { download: 3000 }, workloads: [app, app, app, app] };
  const perPod = await race(BRUPOP_TS, course, async ({ observer, pods, finished }) => {
    await finished();
    return observer.evictions / pods;
  });
  return [atMost('Evictions per pod, 30 nodes', perPod, '', 1.1)];
};

const drain: Measure = async (_peers, progress) => {
  progress('Drain of 110 pods');
  const allocatable = { cpu: '64', memory: '256Gi', pods: '250' };
  const course = {
    nodes: [{ name: 'full', allocatable }],
    spareNode: { allocatable },
    workloads: Array.from({ length: 11 }, () => ({ replicas: 10, prefer: 'full' })),
  };
  const seconds = await race(BRUPOP_TS, course, async ({ observer, finished }) => {
    await finished();
    const [outage] = observer.outages;
    if (observer.evictions !== 110) throw new Error(`${observer.evictions} pods were on the node, not 110.`);
    return ((outage?.lastPodGone ?? NaN) - (outage?.cordoned ?? NaN)) / 1000;
  });
  return [atMost('Drain of 110 pods, cordon to last pod gone', seconds, 's', 2)];
};

const handover: Measure = async (_peers, progress) => {
  progress('Hand-over of the Lease');
  const seconds = await race(BRUPOP_TS, { nodes: plainNodes(3) }, async (arena) => {
    await arena.finished();
    return slowestHandOver(arena);
  });
  return [atMost('From SIGTERM to a new leader, worst of five', seconds, 's', 1)];
};

export const PACE_MEASURES = { gap, rollout, evictions, drain, handover };
