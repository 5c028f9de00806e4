import { describe, expect, test } from '@jest/globals';
import { KubeClient } from '@brupop/kube/client';
import { tokenCredentials } from '@brupop/kube/credentials';
import { objectPath, Resources } from '@brupop/kube/paths';
import { shadowName } from '@brupop/models/names';
import { barePod, useCluster } from '../support/cluster.ts';

describe('the referee', () => {
  // The chart says one node at a time. The process is told otherwise, so the real controller breaks the budget.
  const cluster = useCluster({
    nodes: 2,
    beforeStart({ program, env }) {
      if (program === 'controller') env.MAX_CONCURRENT_UPDATE = '2';
    },
  });

  const shadowPath = (node: string, subresource?: string) =>
    objectPath(Resources.shadows, shadowName(node), cluster.namespace, subresource);

  /** What a faulty build of that program could do. */
  async function actingAs(program: 'controller' | 'apiserver') {
    const token = await cluster.kubectl(
      'create',
      'token',
      `brupop-${program}-service-account`,
      '-n',
      cluster.namespace,
    );
    const access = { ...cluster.sandbox.controlPlane.access('admin'), token: token.trim() };
    return new KubeClient({ credentials: tokenCredentials(access), fieldManager: `brupop-${program}` });
  }

  async function expectReport(promise: number, text: string) {
    expect(await cluster.violations()).toContainEqual({ promise, message: expect.stringContaining(text) });
  }

  test('reports two nodes down at once on a budget of one', async () => {
    // A third node proves the release, so that slow start lets the other two go together.
    const canary = await cluster.addNode();
    const others = ['node-1', 'node-2'];
    await cluster.kubectl('cordon', ...others);
    cluster.release('1.21.0');
    await cluster.waitForVersion('1.21.0', [canary]);
    expect(await cluster.violations()).toEqual([]);

    for (const node of others) cluster.fault(node, 'slow-shutdown', 600_000);
    await cluster.kubectl('uncordon', ...others);
    await cluster.waitFor('both to be rebooting', () => others.every((node) => cluster.host(node).isStopping));
    await expectReport(2, 'were disrupted at once, on a budget of 1');
    for (const node of others) cluster.fault(node, 'none');
    await cluster.waitForVersion('1.21.0');
  });

  test("reports the lifting of an administrator's cordon", async () => {
    await cluster.kubectl('cordon', 'node-1');
    const controller = await actingAs('controller');
    await controller.patch(objectPath(Resources.nodes, 'node-1'), { spec: { unschedulable: null } });
    await expectReport(4, "lifted somebody else's cordon mark from node-1");
  });

  test("reports an apiserver that writes the controller's fields", async () => {
    const apiserver = await actingAs('apiserver');
    await apiserver.patch(shadowPath('node-1', 'status'), { status: { crash_count: 7 } });
    await expectReport(8, '/status/crash_count');
  });

  test('reports a pod that was deleted, not evicted', async () => {
    const account = `${cluster.namespace}:brupop-controller-service-account`;
    await cluster.kubectl('create', 'role', 'too-much', '--verb=delete', '--resource=pods');
    await cluster.kubectl('create', 'rolebinding', 'too-much', '--role=too-much', `--serviceaccount=${account}`);
    await cluster.apply(barePod('victim'));
    const controller = await actingAs('controller');
    await cluster.waitFor('the delete', () => controller.delete(objectPath(Resources.pods, 'victim', 'default')));
    await expectReport(1, 'delete pods victim');
  });

  test('reports a permit for a node in service, a false success, and a reboot with no permit', async () => {
    const controller = await actingAs('controller');
    const { bootId } = cluster.host('node-1');
    const attempt = { id: 'forged', version: '1.22.0', boot_id: bootId, phase: 'Ended', outcome: 'Succeeded' };
    const permit = { attempt: 'forged', node_uid: 'none', boot_id: bootId, resend_after_ms: 1000 };
    await controller.patch(shadowPath('node-1'), { spec: { attempt, permit } });
    cluster.host('node-2').handle('POST', '/actions/reboot');
    expect((await cluster.violations()).map(({ message }) => message)).toEqual([
      'node-1 was permitted to reboot while it was not cordoned.',
      'The update of node-1 to 1.22.0 was called a success, but it had not rebooted.',
      'node-2 was told to reboot with no permit for that boot.',
    ]);
  });
});
