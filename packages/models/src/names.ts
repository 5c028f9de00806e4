/** Every name that users, charts and our three programs have to agree on. */

export const GROUP = 'brupop.bottlerocket.aws';
export const DEFAULT_NAMESPACE = 'brupop-bottlerocket-aws';

export const SHADOW_CRD = `bottlerocketshadows.${GROUP}`;
export const POLICY_CRD = `bottlerocketupdatepolicies.${GROUP}`;
export const DEFAULT_POLICY = 'default';

/** Raised whenever a CRD gains a field. An older CRD would prune that field, so the controller refuses to work. */
export const SCHEMA_REVISION = 1;

export const LEDGER_NAME = 'brupop-ledger';
export const LEADER_LEASE = 'brupop-controller';
export const APISERVER_SERVICE = 'brupop-apiserver';
export const AGENT_SERVICE_ACCOUNT = 'brupop-agent-service-account';
export const TOKEN_AUDIENCE = 'brupop-apiserver';

/** Holds the CA's key. Mounted nowhere. */
export const CA_SECRET = 'brupop-ca';
/** `tls.crt` and `tls.key`, for the apiserver. */
export const SERVING_SECRET = 'brupop-serving-tls';
/** `ca.crt`, for the agents. */
export const CA_CONFIG_MAP = 'brupop-ca-bundle';

export const FieldManager = { controller: 'brupop-controller', apiserver: 'brupop-apiserver', cli: 'brupop' } as const;

export const Component = { agent: 'agent', apiserver: 'apiserver', controller: 'brupop-controller' } as const;

export const INTERFACE_VERSION = '2.0.0';

export const Label = {
  /** A Node opts in by setting this to INTERFACE_VERSION. */
  interfaceVersion: 'bottlerocket.aws/updater-interface-version',
  component: `${GROUP}/component`,
  /** On the Job of a hook: `beforeDrain` or `afterReboot`. */
  hook: `${GROUP}/hook`,
  excludeFromLoadBalancers: 'node.kubernetes.io/exclude-from-external-load-balancers',
} as const;

export const Annotation = {
  /** On the ledger or on a policy. The value says why. */
  paused: `${GROUP}/paused`,
  /** On the ledger: halted versions, comma-separated, or `all`. The controller removes it once done. */
  resume: `${GROUP}/resume`,
  /** On the ledger: an Expedite, as JSON. The controller removes it when it expires. */
  expedite: `${GROUP}/expedite`,
  /** On the ledger: a RollbackRequest, as JSON. The controller turns it into a halt and removes it. */
  rollback: `${GROUP}/rollback`,
  /** On a shadow, with any value: end the back-off and release the slot. The controller removes it. */
  retry: `${GROUP}/retry`,
  /** On a Node or a pod. */
  doNotDisrupt: `${GROUP}/do-not-disrupt`,
  /** On a Node, as an annotation or a label: a whole number; higher goes first. */
  priority: `${GROUP}/priority`,
  /** On a Node: the Marks that we put there, as JSON. */
  marks: `${GROUP}/marks`,
  /** On both CRDs: SCHEMA_REVISION. */
  schemaRevision: `${GROUP}/schema-revision`,
  karpenterDoNotDisrupt: 'karpenter.sh/do-not-disrupt',
  autoscalerScaleDownDisabled: 'cluster-autoscaler.kubernetes.io/scale-down-disabled',
} as const;

/** `PreferNoSchedule`, on nodes that still wait in an active rollout. */
export const PENDING_TAINT = `${GROUP}/update-pending`;

const SHADOW_PREFIX = 'brs-';

export function shadowName(nodeName: string): string {
  return SHADOW_PREFIX + nodeName;
}

export function nodeNameOf(shadow: string): string {
  return shadow.slice(SHADOW_PREFIX.length);
}

/** A controller holds the Lease as `POD_UID`. */
export function podOfHolder(holderIdentity: string | undefined): string | undefined {
  return holderIdentity?.split('_')[0];
}
