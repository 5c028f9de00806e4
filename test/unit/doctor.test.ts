import { checkCertificates } from '@brupop/cli/doctor/certificates';
import { differences } from '@brupop/cli/doctor/differences';
import { checkDefinitions, checkKubernetes, type Definition } from '@brupop/cli/doctor/installation';
import { checkNodeGroups } from '@brupop/cli/doctor/node-groups';
import { createAuthority, issueServing } from '@brupop/controller/certificates/issue';
import type { NodeView, PodView } from '@brupop/controller/fleet/fleet';
import { Annotation, Label, SCHEMA_REVISION } from '@brupop/models/names';
import type { Shadow } from '@brupop/models/shadow';
import { describe, expect, it } from '@jest/globals';

const DAY = 86_400_000;
const NOW = Date.parse('2027-01-01T00:00:00Z');

function said(findings: { level: string; message: string }[]) {
  return findings.map(({ level, message }) => `${level}: ${message}`).join('\n');
}

describe('certificates', () => {
  async function check({ namespace = 'ns', days = 0, stranger = '' }) {
    const [ours, other] = await Promise.all([createAuthority(999 * DAY, NOW), createAuthority(999 * DAY, NOW)]);
    const { pem: serving } = await issueServing(
      { ...ours, notBefore: NOW, notAfter: NOW + 999 * DAY },
      ['brupop-apiserver.ns.svc'],
      100 * DAY,
      NOW,
    );
    const trust = { agentsTrust: other.pem + ours.pem, webhookTrust: ours.pem, [stranger]: other.pem };
    return said(checkCertificates({ serving, ...trust }, namespace, NOW + days * DAY));
  }

  it.each([
    [{}, /^ok: Trusted, and valid until 2027-04-11/],
    [{ days: 95 }, /^warning: .*overdue for renewal/],
    [{ days: 101 }, /^problem: .*expired/],
    [{ namespace: 'other' }, /^problem: .*not for brupop-apiserver.other.svc/],
    [{ stranger: 'agentsTrust' }, /^problem: No valid CA in the ConfigMap[^\n]*$/],
    [{ stranger: 'webhookTrust' }, /^problem: No valid CA in the CRD/],
  ])('with %j', async (options, expected) => {
    expect(await check(options)).toMatch(expected);
  });
});

it('reads the version of Kubernetes as EKS gives it', () => {
  expect(said(checkKubernetes('v1.30.0-eks-036c24b'))).toMatch(/^ok/);
  expect(said(checkKubernetes('v1.29.15-eks-036c24b'))).toMatch(/^problem/);
});

it("finds a CRD that is still upstream's", () => {
  const ours = { metadata: { annotations: { [Annotation.schemaRevision]: String(SCHEMA_REVISION) } } };
  expect(said(checkDefinitions({ metadata: {} } as Definition, ours as unknown as Definition))).toMatch(
    /^problem: bottlerocketshadows\S+ is older[^\n]*$/,
  );
});

describe('node groups', () => {
  /** Times are days. */
  function check(...members: { joined: number; on: string; updated?: number; policy?: string }[]) {
    const nodes = members.map(({ joined, on, updated }, index) => ({
      name: String(index),
      labels: { 'karpenter.sh/nodepool': 'pool' },
      createdAt: joined * DAY,
      version: updated ? '1.21.0' : on,
    }));
    const shadows = members.map(({ on, updated, policy }, index) => {
      const attempt = updated && { from_version: on, times: { ended: new Date(updated * DAY).toISOString() } };
      return [String(index), { spec: { attempt }, status: { policy } } as Shadow] as const;
    });
    return said(checkNodeGroups(nodes as unknown as NodeView[], new Map(shadows)));
  }
  const veteran = { joined: 1, on: '1.20.0', updated: 5 };

  it('are behind when the newest node joined outdated, whether or not it has been updated since', () => {
    expect(check(veteran, { joined: 6, on: '1.20.0' })).toMatch(/^warning: In pool/);
    expect(check(veteran, { joined: 6, on: '1.20.0', updated: 7 })).toMatch(/^warning: In pool/);
  });

  it('are not behind for a rollout under way, a pinned policy, or an AMI that has been moved since', () => {
    expect(check(veteran, { joined: 2, on: '1.20.0' })).toMatch(/^ok/);
    expect(check(veteran, { joined: 6, on: '1.20.0', policy: 'pinned' })).toMatch(/^ok/);
    expect(check(veteran, { joined: 6, on: '1.20.0' }, { joined: 7, on: '1.21.0' })).toMatch(/^ok/);
  });
});

it('names the nodes and pods for which a switch from upstream changes something', () => {
  const labels = { [Label.interfaceVersion]: '2.0.0' };
  const nodes = [
    { name: 'a', labels },
    { name: 'tainted', labels },
    { name: 'other', labels: {} },
  ];
  const pods = [
    { name: 'agent', node: 'a', component: 'agent', owner: { kind: 'DaemonSet' } },
    { name: 'bare', node: 'a' },
    { name: 'elsewhere', node: 'other' },
    { name: 'batch', node: 'a', owner: { kind: 'Job' }, doNotDisrupt: {} },
  ].map((pod) => ({ namespace: 'ns', ...pod }));
  const text = said(
    differences({ nodes: nodes as NodeView[], pods: pods as PodView[], shadows: [], tightBudgets: ['ns/db'] }),
  );
  expect(text).toContain('1 node (tainted): labelled, but without an agent');
  expect(text).toContain('1 pod (ns/bare): no controller');
  expect(text).toContain('1 pod (ns/batch): marked do-not-disrupt');
  expect(text).toContain('No disruption is allowed by ns/db');
});
