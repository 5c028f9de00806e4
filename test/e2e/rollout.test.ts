import { sumOfResources } from '@brupop/controller/fleet/quantity';
import { describe, expect, test } from '@jest/globals';
import { collectionPath, Resources } from '@brupop/kube/paths';
import { usageOf } from '../../bench/process-usage.ts';
import { isReady, type Program, useCluster } from '../support/cluster.ts';

const PROGRAMS: Program[] = ['agent', 'apiserver', 'controller'];
const verbose = { tracing_filter: 'debug' };

/** A token, a key, or the mark that the logger leaves when it has caught one. */
const SECRET_TEXT = /eyJ[\w-]{10,}|PRIVATE KEY|\[redacted\]/;

const cluster = useCluster({
  nodes: 10,
  zones: 3,
  values: { replicas: { controller: 2 } },
});

/** The most nodes that were cordoned at one moment of `run`. */
async function peakCordoned(run: () => Promise<void>): Promise<number> {
  let peak = 0;
  const stop = cluster.onChange(() => (peak = Math.max(peak, cluster.cordonedNodes().length)));
  await run().finally(stop);
  return peak;
}

const rebootedInto = (into: string) => cluster.hostEvents({ event: 'reboot', into }).map(({ node }) => node);

/** What the operator writes and logs while every host checks for updates three times. */
async function noiseOfThreeChecks(): Promise<string[]> {
  const since = Date.now();
  const before = new Set(cluster.logs().split('\n'));
  await cluster.waitFor('three checks on each host', () =>
    cluster.labelledNodes().every((node) => cluster.hostEvents({ node, event: 'refresh', since }).length >= 3),
  );
  const lines = cluster.logs().split('\n');
  return [...(await cluster.sandbox.referee!.writesSince(since)), ...lines.filter((line) => !before.has(line))];
}

describe('a release on ten nodes', () => {
  test('reboots each node once, one at a time, empty, and within the disruption budget', async () => {
    await cluster.deploy('web', { replicas: 6, budget: { maxUnavailable: 1 }, start: '100ms' });
    await cluster.deploy('daemon', { kind: 'DaemonSet' });
    const serving = () => cluster.pods({ app: 'web' }).filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp);
    let leastServing = Infinity;
    const stop = cluster.onChange(() => (leastServing = Math.min(leastServing, serving().length)));
    const caughtByReboot: string[] = [];
    for (const node of cluster.sandbox.kubelets.nodes.values()) {
      node.host.prependOnceListener('down', () => {
        const running = [...node.pods].filter(({ pod, container }) => container && pod.metadata.labels?.app === 'web');
        caughtByReboot.push(...running.map(({ pod }) => pod.metadata.name));
      });
    }

    expect(await peakCordoned(() => cluster.rollOut('1.21.0')).finally(stop)).toBe(1);

    expect(rebootedInto('1.21.0').sort()).toEqual(cluster.labelledNodes().sort());
    expect(cluster.hostEvents({ event: 'boot' })).toHaveLength(10);
    expect(caughtByReboot).toEqual([]);
    expect(leastServing).toBe(5);
    expect(await cluster.sandbox.referee!.checkSettled()).toEqual([]);
  });

  test('shows in kubectl', async () => {
    await cluster.waitFor('every reason', () => cluster.shadows().every(({ status }) => status?.reason === 'UpToDate'));
    const [heading, ...rows] = (await cluster.kubectl('get', 'brs', '-n', cluster.namespace)).trim().split('\n');
    expect(heading).toMatch(/^NAME +STATE +VERSION +TARGET STATE +TARGET VERSION +CRASH COUNT +REASON/);
    expect(rows).toEqual(Array(10).fill(expect.stringMatching(/^brs-node-\d+ +Idle +1\.21\.0 +Idle .* 0 +UpToDate/)));
  });

  test("shows in each Node's Events", async () => {
    const steps = ['UpdateStaging', 'UpdateDraining', 'UpdateRebooting', 'UpdateMonitoring', 'UpdateSucceeded'];
    const node = rebootedInto('1.21.0')[0]!;
    const described = await cluster.waitFor('the last Event', async () => {
      const text = await cluster.kubectl('describe', 'node', node);
      return text.includes('UpdateSucceeded') && text;
    });
    expect(described.match(/\bUpdate[A-Z]\w+/g)?.sort()).toEqual(steps.sort());
    expect(described).toContain('Went from Bottlerocket 1.20.0 to 1.21.0.');
  });

  test("shows in the leader's gauges, and in no other replica's", async () => {
    const pods = await cluster.waitFor('two ready controllers and a leader', () => {
      const ready = cluster.operatorPods('controller').filter(isReady);
      return ready.length === 2 && cluster.leader() && ready;
    });
    const metrics = await cluster.waitFor('the gauges', async () => {
      const text = await cluster.metrics();
      return text.includes('brupop_hosts_state{state="Idle"} 10') && text;
    });
    expect(metrics.match(/^brupop_hosts_version.*/gm)).toEqual([
      'brupop_hosts_version{bottlerocket_version="1.21.0"} 10',
    ]);
    const standby = pods.find(({ metadata }) => metadata.name !== cluster.leader()?.metadata.name);
    expect(await cluster.metrics(standby)).not.toMatch(/^brupop_hosts_/m);
  });

  test('leaves a fleet that writes and logs nothing', async () => {
    // The last words of the rollout may trail into the first rounds. Anything periodic is in every round.
    let noise = await noiseOfThreeChecks();
    for (let round = 1; round < 4 && noise.length > 0; round++) noise = await noiseOfThreeChecks();
    expect(noise).toEqual([]);
  });

  test('brupop#726: leaves agents whose memory has stayed within the shipped limit', () => {
    const agents = cluster.operatorPods('agent');
    expect(agents).toHaveLength(10);
    for (const { metadata, spec } of agents) {
      const limit = sumOfResources([spec!.containers[0]!.resources!.limits]).memoryBytes;
      expect(usageOf(cluster.sandbox.pidOf(metadata.name)!).peakMiB).toBeLessThan(limit / 2 ** 20);
    }
  });
});

describe('a budget of three', () => {
  test('takes three nodes at once, never four, and also one that joins midway', async () => {
    const logging = { agent: verbose, apiserver: verbose, controller: verbose };
    await cluster.setValues({ max_concurrent_updates: '3', logging });
    const nodes = cluster.labelledNodes();
    const stopping = () => nodes.filter((node) => cluster.host(node).isStopping);
    for (const node of nodes) cluster.fault(node, 'slow-shutdown', 3_600_000);

    const peak = await peakCordoned(async () => {
      cluster.release('1.22.0');
      // Each success allows one more at once.
      for (const allowed of [1, 2]) {
        await cluster.waitFor(`${allowed} rebooting`, () => stopping().length === allowed);
        cluster.fault(stopping()[0]!, 'none');
      }
      await cluster.waitFor('3 rebooting', () => stopping().length === 3);
      await cluster.waitForReason(await cluster.addNode(), 'WaitingForSlot');
      expect(stopping()).toHaveLength(3);
      for (const node of nodes) cluster.fault(node, 'none');
      await cluster.waitForVersion('1.22.0');
    });

    expect(peak).toBe(3);
    expect(rebootedInto('1.22.0').sort()).toEqual([...nodes, 'node-11'].sort());
    expect(cluster.hostEvents({ node: 'node-11', event: 'reboot' })).toMatchObject([{ version: '1.20.0' }]);
    expect(await cluster.sandbox.referee!.checkSettled()).toEqual([]);
  });
});

describe('each program', () => {
  test.each(PROGRAMS)('ends cleanly on SIGTERM: %s', async (program) => {
    await cluster.sandbox.untilOperatorReady();
    const pod = (program === 'controller' ? cluster.leader() : cluster.operatorPods(program).find(isReady))!;
    // A program that has only just been started may not be listening for signals yet.
    await cluster.waitFor('its first line', () => cluster.logs(pod));
    const before = cluster.logs(pod).length;
    const { container } = cluster.sandbox.kubelets.pods.get(pod.metadata.uid)!;
    cluster.kill(pod, 'SIGTERM');
    expect(await container!.exited).toEqual({ code: 0 });
    expect(cluster.logs(pod).slice(before)).toContain('stopping');
    expect(cluster.logs(pod).slice(before)).not.toMatch(/"level":"(error|fatal)"/);
  });

  test('has logged no token and no key, even at the debug level', async () => {
    const secrets = await cluster.client.list<{ data?: Record<string, string> }>(
      collectionPath(Resources.secrets, cluster.namespace),
    );
    const keys = secrets.flatMap(({ data = {} }) => Object.entries(data)).filter(([name]) => name.endsWith('.key'));
    expect(keys.length).toBeGreaterThan(1);
    for (const program of PROGRAMS) {
      const log = cluster.logs(program);
      expect(log).not.toBe('');
      expect(log).not.toMatch(SECRET_TEXT);
      for (const [, encoded] of keys) {
        expect(log).not.toContain(encoded.slice(0, 200));
        expect(log).not.toContain(Buffer.from(encoded, 'base64').toString().split('\n')[2]);
      }
    }
  });
});
