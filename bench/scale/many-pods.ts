import { collectionPath, Resources } from '@brupop/kube/paths';
import type { KubeObject } from '@brupop/kube/wire';
import { barePod } from '../../test/support/cluster-workloads.ts';
import { measured } from '../measurement.ts';
import type { Row } from '../report.ts';
import { measureMemory } from './at-rest.ts';
import { Fleet } from './fleet.ts';
import { restartControllers } from './restarts.ts';

const NODES = 50;
const COUNTS = [25_000, 50_000];
const PODS_PER_WORKLOAD = 25;

/** No scheduler takes them, so they cost the machine little, yet the controller keeps a view of each. */
async function addIdleWorkload({ sandbox: { client } }: Fleet, app: string): Promise<void> {
  const owner = { apiVersion: 'v1', kind: 'ConfigMap' };
  const { metadata } = await client.create<KubeObject>(collectionPath(Resources.configMaps, 'default'), {
    ...owner,
    metadata: { name: app },
  });
  const pod = barePod(app, { spec: { schedulerName: 'nobody' } }) as KubeObject;
  const ownerReferences = [{ ...owner, name: app, uid: metadata.uid, controller: true }];
  await Promise.all(
    Array.from({ length: PODS_PER_WORKLOAD }, (_, index) =>
      client.create(collectionPath(Resources.pods, 'default'), {
        ...pod,
        metadata: { ...pod.metadata, name: `${app}-7d4b9c6f5d-${index}`, ownerReferences },
      }),
    ),
  );
}

/** The controller keeps a view of every pod in the cluster, so pods count towards its memory as well as nodes do. */
export async function benchManyPods(progress: (line: string) => void): Promise<Row[]> {
  const rows: Row[] = [];
  await Fleet.run({ size: NODES, progress }, async (fleet) => {
    let workloads = 0;
    for (const count of COUNTS) {
      const subject = `${count.toLocaleString('en-US')} pods`;
      progress(`Creating ${subject}`);
      while (workloads * PODS_PER_WORKLOAD < count) await addIdleWorkload(fleet, `app-${workloads++}`);
      // The target for the first decision is one for nodes.
      const start = (await restartControllers(fleet)).map(({ measure, value, unit }) => measured(measure, value, unit));
      const measurements = [...start, ...measureMemory(fleet, ['controller'])];
      rows.push(...measurements.map((measurement) => ({ ...measurement, subject })));
    }
  });
  return rows;
}
