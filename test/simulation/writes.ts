import type { NodeView } from '@brupop/controller/fleet/fleet';
import { ledgerPatch } from '@brupop/controller/leader/ledger-writes';
import type { Action, LedgerWrite, NodePatch } from '@brupop/controller/plan/types';
import { type Ledger, LEDGER_KEY } from '@brupop/models/ledger';
import { Marks } from '@brupop/models/marks';
import { Annotation, shadowName } from '@brupop/models/names';
import type { Shadow } from '@brupop/models/shadow';
import { type Cluster, LEDGER, merged } from './cluster.ts';
import type { Stage } from './stage.ts';

// The controller's writes as the Kubernetes API treats them, preconditions included. Each returns whether it was taken.

const JOB_MS = 2000;

function storedAs(cluster: Cluster, node: string, seen: Shadow, field: 'uid' | 'resourceVersion'): Shadow | undefined {
  const stored = cluster.tables.shadow.get(node);
  return stored?.metadata[field] === seen.metadata[field] ? stored : undefined;
}

function patchNode(cluster: Cluster, name: string, { metadata, spec = {} }: NodePatch): boolean {
  const node = cluster.tables.node.get(name);
  if (node?.resourceVersion !== metadata.resourceVersion) return false;
  const annotations = merged(node.annotations, metadata.annotations);
  const marks = annotations[Annotation.marks];
  const fields: Partial<NodeView> = {
    annotations,
    labels: metadata.labels ? merged(node.labels, metadata.labels) : node.labels,
    marks: marks === undefined ? undefined : Marks.parse(JSON.parse(marks)),
    taints: spec.taints ?? node.taints,
    ...(spec.unschedulable !== undefined && { unschedulable: spec.unschedulable === true, cordonedByOther: false }),
  };
  cluster.update('node', name, fields, 'controller');
  return true;
}

export function write(stage: Stage, node: string, action: Exclude<Action, { kind: 'evict' }>): boolean {
  const { cluster, timeline } = stage;
  switch (action.kind) {
    case 'createShadow': {
      if (cluster.tables.shadow.has(node)) return false;
      const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name: node, uid: action.node.uid }];
      const metadata = { name: shadowName(node), uid: cluster.newUid(), resourceVersion: '', ownerReferences };
      cluster.put('shadow', node, { metadata, spec: { state: 'Idle' } }, 'controller');
      if (!cluster.tables.node.has(node)) timeline.after(1000, () => cluster.delete('shadow', node, 'kubernetes'));
      return true;
    }
    case 'ownShadow':
      throw new Error('every simulated shadow has an owner');
    case 'deleteShadow':
      if (!storedAs(cluster, node, action.shadow, 'resourceVersion')) return false;
      cluster.delete('shadow', node, 'controller');
      return true;
    case 'writeSpec':
    case 'permit': {
      const stored = storedAs(cluster, node, action.shadow, 'resourceVersion');
      if (!stored) return false;
      const clearsRetry = action.kind === 'writeSpec' && action.clearRetry;
      const annotations = merged(stored.metadata.annotations, clearsRetry ? { [Annotation.retry]: null } : {});
      cluster.update(
        'shadow',
        node,
        { spec: action.spec, metadata: { ...stored.metadata, annotations } },
        'controller',
      );
      return true;
    }
    case 'writeStatus': {
      const stored = storedAs(cluster, node, action.shadow, 'uid');
      if (stored) cluster.update('shadow', node, { status: { ...stored.status, ...action.status } }, 'controller');
      return stored !== undefined;
    }
    case 'patchNode':
      return patchNode(cluster, node, action.patch);
    case 'runHook': {
      const { job: name, source } = action.run;
      const key = `${source.namespace}/${name}`;
      if (cluster.tables.job.has(key)) return true;
      cluster.put(
        'job',
        key,
        { namespace: source.namespace, name, resourceVersion: '', state: 'Running' },
        'controller',
      );
      const finish = () =>
        cluster.update('job', key, { state: stage.hooksFail ? 'Failed' : 'Succeeded' }, 'kubernetes');
      timeline.after(JOB_MS, finish);
      return true;
    }
    case 'record':
      return true;
  }
}

export function writeLedger({ cluster }: Stage, change: LedgerWrite): boolean {
  const { metadata, data } = ledgerPatch(change);
  const { resourceVersion, annotations } = cluster.ledger;
  if ((metadata.resourceVersion ?? resourceVersion) !== resourceVersion) return false;
  const stored = {
    data: JSON.parse(data[LEDGER_KEY]!) as Ledger,
    annotations: merged(annotations, metadata.annotations),
  };
  cluster.update('ledger', LEDGER, stored, 'controller');
  return true;
}
