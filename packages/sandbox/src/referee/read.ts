import {
  GROUP,
  type LedgerFacts,
  type Mark,
  MARKS,
  type NodeFacts,
  type PodFacts,
  type PolicyFacts,
  type ShadowFacts,
} from './facts.ts';

export interface KubeObject {
  metadata: {
    name: string;
    namespace?: string;
    uid: string;
    resourceVersion: string;
    deletionTimestamp?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    ownerReferences?: { kind: string }[];
  };
}

interface Node extends KubeObject {
  spec?: { unschedulable?: boolean; taints?: { key: string }[] };
  status?: { nodeInfo?: { bootID?: string } };
}

interface Pod extends KubeObject {
  spec?: {
    nodeName?: string;
    tolerations?: { key?: string }[];
    containers?: { env?: { name: string; value?: string }[] }[];
  };
  status?: { phase?: string; containerStatuses?: { state?: { waiting?: { reason?: string } } }[] };
}

interface Shadow extends KubeObject {
  spec?: {
    attempt?: { id: string; version: string; boot_id: string; policy: string; outcome?: string; inherited?: string };
    permit?: { attempt: string; boot_id: string };
  };
  status?: {
    current_version?: string;
    target_version?: string;
    reason?: string;
    message?: string;
    host?: { boot_id?: string };
    claim?: { boot_id: string; stage: string };
  } | null;
}

interface Policy extends KubeObject {
  spec?: { budget?: { maxUnavailable?: number | string }; version?: object };
}

interface ConfigMap extends KubeObject {
  data?: Record<string, string>;
}

interface MarksRecord {
  cordon?: string;
  load_balancer?: boolean;
  shields?: Record<string, unknown>;
  taint?: boolean;
}

interface Ledger {
  slots?: Record<string, { node: string }>;
  halts?: object;
  defaults?: { max_concurrent?: number };
}

/** Tests write broken annotations on purpose, and those say nothing. */
function parseObject(text = '{}'): object {
  try {
    return { ...(JSON.parse(text) as object) };
  } catch {
    return {};
  }
}

function present(marks: Partial<Record<Mark, unknown>>): Mark[] {
  return (Object.keys(marks) as Mark[]).filter((mark) => marks[mark]);
}

export function readNode({ metadata, spec = {}, status }: Node): NodeFacts {
  const { labels = {}, annotations = {} } = metadata;
  const record: MarksRecord = parseObject(annotations[`${GROUP}/marks`]);
  const taints = (spec.taints ?? []).map(({ key }) => key);
  return {
    name: metadata.name,
    labelled: labels['bottlerocket.aws/updater-interface-version'] === '2.0.0',
    bootId: status?.nodeInfo?.bootID ?? '',
    departing:
      metadata.deletionTimestamp !== undefined ||
      taints.some((key) => key !== MARKS.taint && !key.startsWith('node.kubernetes.io/')),
    marks: present({
      cordon: spec.unschedulable,
      loadBalancer: MARKS.loadBalancer in labels,
      karpenter: annotations[MARKS.karpenter] === 'true',
      autoscaler: annotations[MARKS.autoscaler] === 'true',
      taint: taints.includes(MARKS.taint),
    }),
    recorded: present({
      cordon: record.cordon,
      loadBalancer: record.load_balancer,
      karpenter: record.shields?.[MARKS.karpenter] !== undefined,
      autoscaler: record.shields?.[MARKS.autoscaler] !== undefined,
      taint: record.taint,
    }),
    // Upstream's label is told from others by its capital letter.
    adopted: present({
      cordon: record.cordon === 'adopted',
      loadBalancer: record.load_balancer && labels[MARKS.loadBalancer] === 'True',
    }),
  };
}

export function readPod({ metadata, spec = {}, status = {} }: Pod): PodFacts {
  const component = metadata.labels?.[`${GROUP}/component`];
  const finished = status.phase === 'Succeeded' || status.phase === 'Failed';
  const settings = component === 'brupop-controller' ? spec.containers?.[0]?.env : undefined;
  return {
    name: `${metadata.namespace ?? ''}/${metadata.name}`,
    node: spec.nodeName,
    mayStay:
      finished ||
      component !== undefined ||
      metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined ||
      (metadata.ownerReferences ?? []).some(({ kind }) => kind === 'DaemonSet'),
    toleratesCordon: (spec.tolerations ?? []).some(({ key }) => !key || key === 'node.kubernetes.io/unschedulable'),
    crashing: (status.containerStatuses ?? []).some(({ state }) => state?.waiting?.reason === 'CrashLoopBackOff'),
    budgetSetting: settings?.find(({ name }) => name === 'MAX_CONCURRENT_UPDATE')?.value,
  };
}

export function readShadow({ metadata, spec: { attempt, permit } = {}, status }: Shadow): ShadowFacts {
  return {
    node: metadata.name.replace(/^brs-/, ''),
    attempt: attempt && {
      id: attempt.id,
      version: attempt.version,
      bootId: attempt.boot_id,
      policy: attempt.policy,
      outcome: attempt.outcome,
      inherited: attempt.inherited !== undefined,
    },
    permit: permit && { attempt: permit.attempt, bootId: permit.boot_id },
    rebooting: status?.claim?.stage === 'RebootRequested' ? status.claim.boot_id : undefined,
    reportedBootId: status?.host?.boot_id,
    outdated: status?.target_version !== status?.current_version,
    reason: status?.message ? status.reason : undefined,
    retry: metadata.annotations?.[`${GROUP}/retry`] !== undefined,
  };
}

export function readPolicy({ metadata, spec = {} }: Policy): PolicyFacts {
  return {
    name: metadata.name,
    maxUnavailable: spec.budget?.maxUnavailable?.toString(),
    choosesVersion: spec.version !== undefined,
  };
}

export function readLedger({ metadata: { annotations = {} }, data }: ConfigMap): LedgerFacts {
  const ledger: Ledger = parseObject(data?.['ledger.json']);
  const expedite: { maxUnavailable?: number } = parseObject(annotations[`${GROUP}/expedite`]);
  return {
    slotHolders: Object.values(ledger.slots ?? {}).map(({ node }) => node),
    halted: Object.keys(ledger.halts ?? {}),
    defaultBudget: ledger.defaults?.max_concurrent,
    expediteBudget: expedite.maxUnavailable,
    overridden: `${GROUP}/resume` in annotations || `${GROUP}/expedite` in annotations,
  };
}
