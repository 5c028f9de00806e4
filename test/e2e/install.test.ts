import { objectPath, Resources } from '@brupop/kube/paths';
import { Annotation, GROUP as API_GROUP, Label, SHADOW_CRD, shadowName } from '@brupop/models/names';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { isReady, useCluster } from '../support/cluster.ts';
import { renderText } from '../support/helm.ts';

const NAMESPACE = 'updates';
const GROUP = { 'eks.amazonaws.com/nodegroup': 'general' };
const cluster = useCluster({
  nodes: [{ labels: GROUP }, { labels: GROUP }],
  operator: false,
  values: { namespace: NAMESPACE },
});

let manifest: string;
const withManifest = (...args: string[]) => cluster.sandbox.kubectl([...args, '-f', '-'], { input: manifest });
const kubectl = (...args: string[]) => cluster.kubectl(...args, '-n', NAMESPACE);

async function brupop(...args: string[]) {
  const { code, stdout, stderr } = await cluster.brupop(...args, '-n', NAMESPACE);
  return { code, text: (stdout + stderr).replace(/\s+/g, ' ') };
}

function doctorSays(text: string | RegExp) {
  return cluster.waitFor(`doctor to say ${String(text)}`, async () => {
    const result = await brupop('doctor');
    expect(result.text).toMatch(text);
    return result;
  });
}

beforeAll(async () => {
  const { stdout, stderr } = await cluster.brupop('manifests', '--image', 'registry.example/b:1', '-n', NAMESPACE);
  expect(stderr).toBe('');
  const { values } = cluster.sandbox;
  // The stock ports would need root, and the stock interval two minutes.
  manifest = stdout
    .replace(/(?<=port: |value: ")443\b/g, String(values.apiserver_service_port))
    .replace(/(?<=port: )80\b/, String(values.controller_service_port))
    .replace('value: 2m', 'value: 1s');
});

describe('manifests', () => {
  it.each([
    [['--image', 'https://registry.example/brupop'], 'without https://'],
    [['--image', 'registry.example/bottlerocket/bottlerocket-update-operator:v1.4.0'], "holds upstream's programs"],
    [['--image', 'brupop:1', '--from-cluster'], 'no trace of upstream'],
  ])('prints nothing to apply for %j', async (args, message) => {
    const { code, stdout, stderr } = await cluster.brupop('manifests', ...args);
    expect(stderr.replace(/\s+/g, ' ')).toContain(message);
    expect(stdout).toBe('');
    expect(code).toBeGreaterThan(0);
  });
});

describe('one kubectl apply', () => {
  it('is what doctor asks for on an empty cluster', async () => {
    const { code, text } = await brupop('doctor');
    expect(text).toContain(`${SHADOW_CRD} is not installed. Apply the install manifest`);
    expect(code).toBe(1);
  });

  it('installs an operator that updates the fleet and that doctor finds healthy', async () => {
    await withManifest('apply');
    await cluster.kubectl('wait', '--for=condition=Established', `crd/${SHADOW_CRD}`);
    await cluster.watchOperator();
    await cluster.rollOut('1.21.0');
    expect(await doctorSays('0 problems, 0 warnings.')).toMatchObject({ code: 0 });
    expect(await kubectl('get', 'brs')).toMatch(
      /^NAME +STATE +VERSION +TARGET STATE +TARGET VERSION +CRASH COUNT +REASON +MESSAGE\nbrs-node-1 +Idle +1\.21\.0 /,
    );
    expect(await kubectl('get', 'brp')).toMatch(/^NAME +PHASE +VERSION +UPDATED +MESSAGE\ndefault +\w+ +1\.21\.0 /);
  });

  it('changes nothing the second time, and leaves the CA in the CRD', async () => {
    // Exits with 1, and so throws, if the API server would store anything else.
    expect(await withManifest('diff')).toBe('');
    await withManifest('apply');
    const path = '{.spec.conversion.webhook.clientConfig.caBundle}';
    expect(atob(await kubectl('get', `crd/${SHADOW_CRD}`, `-o=jsonpath=${path}`))).toContain('BEGIN CERTIFICATE');
  });

  it('lets a GitOps tool empty a policy again', async () => {
    const policy = { apiVersion: `${API_GROUP}/v1`, kind: 'BottlerocketUpdatePolicy', metadata: { name: 'default' } };
    await cluster.apply({ ...policy, spec: { version: { minAge: '7d' } } });
    await cluster.apply({ ...policy, spec: {} });
    expect(await kubectl('get', 'brp/default', '-o=jsonpath={.spec}')).toBe('{}');
  });

  it('runs all but the agent within the restricted Pod Security level', async () => {
    const level = 'pod-security.kubernetes.io/enforce=restricted';
    const { stderr } = await cluster.run('kubectl', [
      'label',
      'ns',
      NAMESPACE,
      level,
      '--overwrite',
      '--dry-run=server',
    ]);
    const violators = [...stderr.matchAll(/^Warning: (brupop-[a-z]+)/gm)].map(([, name]) => name);
    expect(violators).toEqual(['brupop-agent']);
  });

  it.each([
    ['agent', 'list bottlerocketshadows'],
    ['apiserver', 'patch nodes'],
    ['apiserver', 'create pods --subresource=eviction'],
    ['apiserver', 'patch bottlerocketshadows'],
    ['apiserver', 'get secrets/brupop-ca'],
    ['controller', 'delete pods'],
    ['controller', 'list secrets'],
    ['controller', 'create secrets'],
    ['controller', 'create jobs'],
    ['controller', 'patch bottlerocketupdatepolicies'],
  ])('does not let the %s %s', async (program, request) => {
    const account = `system:serviceaccount:${NAMESPACE}:brupop-${program}-service-account`;
    const args = ['auth', 'can-i', ...request.split(' '), '--as', account, '-n', NAMESPACE];
    expect((await cluster.run('kubectl', args)).stdout.trim()).toBe('no');
  });

  it('has optional objects that the API server accepts', async () => {
    const input = await renderText({
      namespace: NAMESPACE,
      hooks: { namespaces: ['default'] },
      notifications: { secretName: 'slack' },
      networkPolicy: { enabled: 'True', apiserverFrom: [{ ipBlock: { cidr: '127.0.0.0/8' } }] },
    });
    const output = await cluster.sandbox.kubectl(['apply', '--dry-run=server', '-f', '-'], { input });
    expect(output.match(/^networkpolicy.* created/gm)).toHaveLength(3);
  });
});

describe('doctor', () => {
  it('brupop#45, #705, #495: names a node group that launches an outdated image, and a node without the label', async () => {
    await cluster.addNode({ name: 'late', labels: GROUP });
    await cluster.addNode({ name: 'stray', labelled: false });
    await cluster.waitForVersion('1.21.0', ['late']);
    const { text } = await doctorSays('In general, the newest node joined on 1.20.0, when 2 other nodes already ran');
    expect(text).toContain('Bottlerocket is never updated on 1 node (stray)');
    await Promise.all(['late', 'stray'].map((node) => cluster.removeNode(node)));
  });

  it('finds nodes without an agent and a webhook that does not answer', async () => {
    await kubectl('delete', 'daemonset/brupop-agent', 'deployment/brupop-apiserver');
    const { code } = await doctorSays(/Webhook problem Reading a shadow as v1 failed.*No agent reports for 2 nodes/);
    expect(code).toBe(1);
    await withManifest('apply');
  });
});

describe('cleanup', () => {
  const scale = (replicas: number) => kubectl('scale', 'deploy/brupop-controller-deployment', `--replicas=${replicas}`);
  const marked = () => cluster.nodes().filter(({ metadata }) => metadata.annotations?.[Annotation.marks]);

  it('refuses while the controller runs, whichever namespace it is told', async () => {
    const { code, stderr } = await cluster.brupop('cleanup');
    expect(stderr).toContain(`kubectl scale -n ${NAMESPACE}`);
    expect(code).toBe(1);
  });

  it('leaves a node cordoned until a reboot that was sent has landed', async () => {
    for (const node of cluster.labelledNodes()) cluster.fault(node, 'slow-shutdown', 600_000);
    cluster.release('1.22.0');
    const { node } = await cluster.waitFor(
      'a reboot',
      () => cluster.hostEvents({ event: 'reboot', into: '1.22.0' })[0],
    );
    await scale(0);

    const first = await brupop('cleanup');
    expect(first.text).toContain(`${node} may still reboot, so it keeps its marks`);
    expect(first.code).toBe(1);
    expect(cluster.cordonedNodes()).toEqual([node]);

    for (const each of cluster.labelledNodes()) cluster.fault(each, 'none');
    await cluster.waitFor('the new boot', () => cluster.node(node)?.status?.nodeInfo?.osImage.includes('1.22.0'));
    expect(await brupop('cleanup')).toMatchObject({
      code: 0,
      text: expect.stringMatching(/cordon, autoscaler shields/),
    });
    await cluster.waitFor('the marks to go', () => marked().length + cluster.cordonedNodes().length === 0);
  });

  it('reports host settings that are still changed', async () => {
    await kubectl('delete', 'daemonset/brupop-agent', '--cascade=foreground');
    await cluster.client.patch(objectPath(Resources.shadows, shadowName('node-1'), NAMESPACE, 'status'), {
      status: { host: { settings_changed: true, settings: { version_lock: 'latest', ignore_waves: false } } },
    });
    const { code, text } = await brupop('cleanup');
    expect(text).toContain('apiclient set updates.version-lock=latest updates.ignore-waves=false');
    expect(code).toBe(1);
    await withManifest('apply');
    await cluster.waitForVersion('1.22.0');
  });

  it("leaves nothing of ours, and all of anybody else's, after an uninstall in mid-drain", async () => {
    await cluster.deploy('slow', { nodes: ['node-1'], stop: 'never' });
    await cluster.patchNode('node-1', { metadata: { annotations: { [Annotation.karpenterDoNotDisrupt]: 'true' } } });
    await cluster.patchNode('node-2', { spec: { unschedulable: true } });
    await cluster.apply({
      apiVersion: 'brupop.bottlerocket.aws/v1',
      kind: 'BottlerocketUpdatePolicy',
      metadata: { name: 'default' },
      spec: { drain: { loadBalancerWait: '1s' } },
    });
    cluster.release('1.23.0');
    await cluster.waitFor('the eviction', () =>
      cluster.pods({ app: 'slow' }).some((pod) => pod.metadata.deletionTimestamp),
    );
    await withManifest('delete', '--wait=false');
    await cluster.waitFor('the operator to stop', () => !cluster.pods({ namespace: NAMESPACE }).some(isReady));

    expect((await brupop('cleanup', '--dry-run')).text).toContain('WOULD LIFT');
    expect(cluster.cordonedNodes().sort()).toEqual(['node-1', 'node-2']);
    expect(await brupop('cleanup')).toMatchObject({ code: 0 });

    await cluster.waitFor('the marks to go', () => marked().length === 0);
    expect(cluster.cordonedNodes()).toEqual(['node-2']);
    const { labels, annotations } = cluster.node('node-1')!.metadata;
    expect(Object.keys(labels!)).not.toContain(Label.excludeFromLoadBalancers);
    expect(Object.keys(annotations!)).not.toContain(Annotation.autoscalerScaleDownDisabled);
    expect(annotations?.[Annotation.karpenterDoNotDisrupt]).toBe('true');
    expect((await brupop('cleanup')).text).toContain('Nothing to clean up');
  });
});
