import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import type { PlanReport } from '@brupop/cli/plan/report';
import type { Summary } from '@brupop/cli/status/summary';
import type { NodeExplanation } from '@brupop/cli/why/explain';
import { objectPath, Resources } from '@brupop/kube/paths';
import { Annotation, INTERFACE_VERSION, Label, LEDGER_NAME } from '@brupop/models/names';
import type { AttemptRecord } from '@brupop/models/record';
import { freePort } from '@brupop/sandbox/system/addresses';
import { runCommand } from '@brupop/sandbox/system/command';
import { startBrupop } from '../support/brupop-process.ts';
import { BRUPOP, useCluster } from '../support/cluster.ts';

// One story, in order: each test leaves the two labelled nodes on one version.
const cluster = useCluster({
  nodes: [{}, {}, { labelled: false, taints: [{ key: 'dedicated', value: 'gpu', effect: 'NoSchedule' }] }],
  values: { timeouts: { backoff: '1h' } },
});

/** Sentences wrap, so tests compare them with single spaces. */
const unwrapped = (text: string) => text.replace(/\s+/g, ' ');

async function succeeds(...args: string[]) {
  const { code, stdout, stderr } = await cluster.brupop(...args);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
}

async function fails(expectedCode: number, ...args: string[]) {
  const { code, stderr } = await cluster.brupop(...args);
  expect({ code, stderr }).toMatchObject({ code: expectedCode });
  return unwrapped(stderr);
}

const says = async (...args: string[]) => unwrapped(await succeeds(...args));
const json = async <T>(...args: string[]) => JSON.parse(await succeeds(...args, '-o', 'json')) as T;

function policy(spec: object, name = 'default') {
  return { apiVersion: Resources.policies.apiVersion, kind: Resources.policies.kind, metadata: { name }, spec };
}

async function file(name: string, text: string) {
  const path = join(cluster.sandbox.files.dir, name);
  await writeFile(path, text);
  return path;
}

async function ledgerAnnotations() {
  const path = objectPath(Resources.configMaps, LEDGER_NAME, cluster.namespace);
  return (await cluster.client.get<{ metadata: { annotations?: object } }>(path)).metadata.annotations ?? {};
}

const bothAre = (reason: Parameters<typeof cluster.waitForReason>[1]) =>
  Promise.all(['node-1', 'node-2'].map((node) => cluster.waitForReason(node, reason)));

describe('reaching the cluster', () => {
  async function kubeconfigWith(user: object, server?: string) {
    const config = parse(await readFile(cluster.sandbox.files.kubeconfig, 'utf8')) as {
      clusters: { cluster: object }[];
    };
    const text = stringify({
      clusters: [{ name: 'c', cluster: { ...config.clusters[0]!.cluster, ...(server && { server }) } }],
      users: [{ name: 'u', user }],
      contexts: [{ name: 'eks', context: { cluster: 'c', user: 'u', namespace: 'somewhere-else' } }],
    });
    return ['--kubeconfig', await file('other-kubeconfig', text), '--context', 'eks'];
  }

  test("exec credentials work, with flags on either side, and the context's namespace is not used", async () => {
    await bothAre('UpToDate');
    const apiVersion = 'client.authentication.k8s.io/v1beta1';
    const { token } = cluster.sandbox.controlPlane.access('admin');
    const credential = await file(
      'credential',
      JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token } }),
    );
    const flags = await kubeconfigWith({ exec: { apiVersion, command: 'cat', args: [credential] } });
    expect(await says(...flags, 'status')).toContain('2 of 2 nodes up to date');
    expect(parse(await succeeds('status', ...flags, '-oyaml'))).toMatchObject({ phase: 'UpToDate', total: 2 });
  });

  test('each way to fail says what to do', async () => {
    expect(await fails(1, 'status', ...(await kubeconfigWith({ token: 'expired' })))).toContain('Log in again');
    const token = (await cluster.kubectl('create', 'token', 'default')).trim();
    expect(await fails(1, 'wait', ...(await kubeconfigWith({ token })))).toMatch(
      /is forbidden.*Ask for that permission/,
    );
    const closed = `https://127.0.0.1:${await freePort('127.0.0.1', 19_443)}`;
    expect(await fails(1, 'status', ...(await kubeconfigWith({ token }, closed)))).toContain(
      'Cannot reach the cluster',
    );
    expect(await fails(1, 'status', '-n', 'default')).toContain('name that with -n');
    expect(await fails(1, 'why', 'node-9')).toContain('There is no node named node-9');
    expect(await fails(1, 'pause', '--policy', 'prod')).toContain('This cluster has default');
    expect(await fails(2, 'wait', '--timeout', '5')).toContain('Give a duration with a unit');
  });

  test('bash completes node names from the cluster', async () => {
    const script = `brupop() { "$NODE" "$BRUPOP" "$@"; }; eval "$(brupop completion bash)"
      COMP_LINE='brupop why no' COMP_POINT=13 _brupop; echo "\${COMPREPLY[@]}"`;
    const { stdout } = await runCommand('bash', ['-c', script], {
      env: { ...cluster.env, NODE: process.execPath, BRUPOP },
    });
    expect(stdout).toBe('node-1 node-2\n');
  });
});

test('pause holds a release and says why; resume lets it go; wait and status --watch follow it', async () => {
  expect(await says('pause', '--reason', 'peak \x1b[2Jsales')).toContain('Paused updates');
  cluster.release('1.21.0');
  await bothAre('Paused');
  const status = await says('status');
  expect(status).toContain(String.raw`peak \u001b[2Jsales`);
  expect(status).not.toContain('\x1b');
  expect(await says('why', 'brs-node-1')).toMatch(/1\.20\.0 → 1\.21\.0.* Paused .*brupop resume/);
  expect(await fails(4, 'wait', '--version', '1.21.0', '--timeout', '1s')).toContain('waiting for node-1 and node-2');

  const watch = startBrupop(['status', '--watch'], cluster.env);
  await watch.untilPrinted('Paused on the way to 1.21.0');
  const waiting = says('wait', '--version', 'v1.21.0');
  expect(await says('resume')).toContain('Lifted the pause');
  expect(await waiting).toContain('Done: 2 nodes on 1.21.0.');
  expect(cluster.hostEvents({ event: 'reboot' })).toHaveLength(2);
  await watch.untilPrinted('Up to date: 2 of 2');
  watch.child.kill('SIGINT');
  await watch.exited;
});

test('history shows those attempts', async () => {
  await cluster.waitFor(
    'both records',
    async () => (await json<AttemptRecord[]>('history', '--since', '90d')).length === 2,
  );
  expect(await says('history')).toContain('2 attempts: 2 succeeded.');
  expect(await says('history', 'node-2')).toMatch(
    /1\.20\.0 → 1\.21\.0 Succeeded .* stage .* drain .* reboot .* health/,
  );
  expect((await succeeds('history', 'node-1', '-o', 'csv')).split('\n')).toEqual([
    expect.stringMatching(/^started,ended,node,/),
    expect.stringMatching(/,node-1,.*,1\.20\.0,1\.21\.0,default,Update,Succeeded,/),
    '',
  ]);
  expect(await says('history', '--since', '2999-01-01')).toContain('No attempt is on record');
});

test("a policy's pause survives the policy being applied again", async () => {
  await succeeds('pause', '--policy', 'default', '--reason', 'audit');
  await cluster.apply(policy({ version: { minAge: '7d' } }));
  expect(await says('resume')).toContain('brupop resume --policy default');
  expect(await says('resume', '--policy', 'default')).toContain('Lifted the pause for policy default');
  expect(await says('resume')).toContain('Nothing is paused or halted.');
});

test('plan gives the order, the pods and their blockers, and -f tries a policy without applying it', async () => {
  const db = await cluster.deploy('db', { prefer: 'node-1', budget: { maxUnavailable: 0 } });
  cluster.release('1.22.0');
  await bothAre('ReleaseTooNew');
  expect(await says('plan')).toMatch(/2 would go to 1\.22\.0.*default\/db allows no disruption.*ReleaseTooNew/);

  const eager = await file(
    'eager.yaml',
    `\ufeff${stringify(policy({ budget: { maxUnavailable: 2 } })).replaceAll('\n', '\r\n')}`,
  );
  const { nodes, policies } = await json<PlanReport>('plan', '-f', eager);
  expect(nodes).toMatchObject([
    { name: 'node-2', position: 1, reason: 'Staging' },
    {
      name: 'node-1',
      position: 2,
      pods: expect.arrayContaining([expect.objectContaining({ blockedBy: 'default/db' })]),
    },
  ]);
  expect(policies).toMatchObject([{ maxUnavailable: 2, measured: true }]);
  expect((await json<Summary>('status')).nodes.map(({ reason }) => reason)).toEqual(['ReleaseTooNew', 'ReleaseTooNew']);

  const lost = await file('lost.yaml', stringify(policy({ windows: [{ timeZone: 'Mars/Olympus' }] })));
  expect(await fails(2, 'plan', '-f', lost)).toContain('Mars/Olympus');
  await cluster.delete(db);
});

test('expedite overrides the minimum age until it is cancelled', async () => {
  expect((await json<PlanReport>('expedite', '1.22.0', '--dry-run')).nodes).toMatchObject([
    { purpose: 'Expedite' },
    { purpose: 'Expedite' },
  ]);
  expect(await ledgerAnnotations()).not.toHaveProperty([Annotation.expedite]);

  expect(await says('expedite', 'v1.22.0', '--max-unavailable', '2', '--expires', '1h')).toContain('2 nodes at a time');
  await cluster.waitForVersion('1.22.0');
  expect(await says('expedite', '--cancel')).toContain('no longer expedited');
  expect(await ledgerAnnotations()).not.toHaveProperty([Annotation.expedite]);
  await cluster.apply(policy({ version: { minAge: '0s' } }));
});

test('rollback halts a version and takes its nodes back; resume ends the halt, but not together with a pause', async () => {
  const rollback = ['rollback', '--from', '1.22.0', '--to', '1.21.0'];
  expect(await says(...rollback, '--dry-run')).toContain('2 would go to 1.21.0');
  expect(cluster.ledger()?.halts).toEqual({});
  expect(await fails(1, 'rollback', '--from', '1.222.0', '--to', '1.21.0')).toContain('No node runs 1.222.0');

  expect(await says(...rollback)).toContain('2 nodes will go back to 1.21.0');
  expect(await fails(3, 'wait', '--version', '1.22.0')).toContain('1.22.0 is halted');
  expect(await fails(3, 'expedite', '1.22.0')).toContain('does not override');
  await succeeds('wait', '--version', '1.21.0');

  await succeeds('pause');
  expect(await says('resume')).toContain('1.22.0 is still halted');
  cluster.fault('node-1', 'prepare-fails');
  expect(await says('resume')).toContain('Ended the halt of 1.22.0');
  await cluster.waitForVersion('1.22.0', ['node-2']);
});

test('retry ends a back-off', async () => {
  await cluster.waitForReason('node-1', 'StageFailed');
  expect(await says('why', 'node-1')).toMatch(/has failed to update.*StageFailed.*brupop retry node-1/);
  expect(await says('retry', 'node-2')).toContain('nothing to retry');
  cluster.fault('node-1', 'none');
  expect(await says('retry', 'node-1')).toContain('has taken the retry');
  await cluster.waitForVersion('1.22.0');
});

test('why follows a node from no label, through a taint, to an admission denial', async () => {
  const why = async () => (await json<NodeExplanation>('why', 'node-3')).reasons[0];
  const patchAgent = (tolerations: object[]) =>
    cluster.client.patch(objectPath(Resources.daemonSets, 'brupop-agent', cluster.namespace), {
      spec: { updateStrategy: { type: 'OnDelete', rollingUpdate: null }, template: { spec: { tolerations } } },
    });
  expect(await why()).toMatchObject({
    reason: 'NotLabelled',
    advice: expect.stringContaining('kubectl label node node-3'),
  });

  await patchAgent([]);
  await cluster.kubectl(
    'label',
    'namespace',
    cluster.namespace,
    'pod-security.kubernetes.io/enforce=restricted',
    '--overwrite',
  );
  await cluster.patchNode('node-3', { metadata: { labels: { [Label.interfaceVersion]: INTERFACE_VERSION } } });
  await cluster.waitForReason('node-3', 'AgentMissing');
  expect(await why()).toMatchObject({
    reason: 'AgentMissing',
    cause: expect.stringContaining('dedicated=gpu:NoSchedule'),
  });

  await patchAgent([{ operator: 'Exists' }]);
  await cluster.waitFor('the denial', async () =>
    (await cluster.events()).some(({ message }) => message?.includes('PodSecurity')),
  );
  expect(await why()).toMatchObject({ cause: expect.stringMatching(/refuses to create agent pods.*PodSecurity/) });
});

test.each([
  [['status', '--watch'], 0],
  [['wait', '--version', '9.9.9'], 130],
])('a closed pipe ends %j quietly, with %i', async (args, code) => {
  const run = startBrupop(args, cluster.env);
  run.child.stdout.destroy();
  expect(await run.exited).toBe(code);
  expect(run.output()).toBe('');
});

test("with no controller, status warns; on upstream's objects, plan works and changes nothing", async () => {
  await cluster.kubectl('-n', cluster.namespace, 'scale', 'deployment/brupop-controller-deployment', '--replicas=0');
  await cluster.waitFor('the controller to go', () => cluster.operatorPods('controller').length === 0);
  expect(await says('status')).toContain('No controller is leading');

  await cluster.kubectl('delete', 'crd', 'bottlerocketupdatepolicies.brupop.bottlerocket.aws');
  const ledger = objectPath(Resources.configMaps, LEDGER_NAME, cluster.namespace);
  await cluster.client.delete(ledger);
  cluster.freeze('apiserver');
  for (const node of ['node-1', 'node-2']) {
    const path = objectPath(Resources.shadows, `brs-${node}`, cluster.namespace);
    await cluster.client.patch(path, { spec: { attempt: null } });
    await cluster.client.patch(`${path}/status`, {
      status: { host: null, claim: null, reason: null, policy: null, target_version: '1.23.0' },
    });
  }
  const { code, stdout, stderr } = await cluster.brupop('plan');
  cluster.thaw('apiserver');
  expect({ code, stderr: unwrapped(stderr) }).toEqual({
    code: 0,
    stderr: expect.stringContaining('still runs upstream'),
  });
  expect(stdout).toContain('2 would go to 1.23.0');
  expect(await cluster.client.getOrUndefined(ledger)).toBeUndefined();
});
