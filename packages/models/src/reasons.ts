/**
 * done: nothing to do. working: an attempt is moving. waiting: the node goes ahead by itself when its turn comes.
 * blocked: something outside the operator has to change. failed: an attempt went wrong.
 */
export type ReasonClass = 'done' | 'working' | 'waiting' | 'blocked' | 'failed';

export interface ReasonInfo {
  class: ReasonClass;
  meaning: string;
  /** The next thing for a person to do. `NODE` stands for the node's name. */
  advice: string;
}

function info(kind: ReasonClass, meaning: string, advice = 'Nothing.'): ReasonInfo {
  return { class: kind, meaning, advice };
}

const THEN_RETRY = 'The node tries again after its back-off, or at once after `brupop retry NODE`.';
const HOLDS_SLOT = 'The node keeps its slot until it is healthy or deleted, or `brupop retry NODE` releases it.';

/** Every value of a shadow's `status.reason`. */
export const REASONS = {
  UpToDate: info('done', 'The node runs the newest version that its host offers and its policy allows.'),

  Staging: info('working', 'The host is downloading the image.'),
  RunningHook: info('working', 'The Job of a hook is running.'),
  LeavingLoadBalancers: info('working', 'The node is excluded from load balancers, and waits for them to let go.'),
  WaitingForPods: info('working', 'The node is cordoned, and pods that `drain.waitFor` selects are finishing.'),
  Draining: info('working', 'Pods are being evicted.'),
  WaitingForDisruptionBudget: info(
    'working',
    'A PodDisruptionBudget is holding up the drain.',
    'Make the named workload healthy, or relax its budget.',
  ),
  WaitingForVolumes: info('working', 'The node is drained, and its volumes are detaching.'),
  Rebooting: info('working', 'The reboot is permitted or under way.'),
  CheckingHealth: info('working', 'The node is back, and its pods or the evicted workloads are not yet ready.'),
  Soaking: info('working', 'The node is healthy, and has to stay so for `health.soak`.'),

  CheckingForUpdates: info('waiting', 'The host has not yet said which releases it is offered.'),
  WaitingForSlot: info(
    'waiting',
    'Other nodes use up the budget, or go first.',
    'Nothing, unless a slot holder is stuck: `brupop status` names them.',
  ),
  SlowStart: info('waiting', 'Too few nodes of this kind have proved the version for one more to start.'),
  WaitingForZone: info('waiting', 'Nodes of another `budget.topologyKey` domain are disrupted.'),
  WaitingForCanary: info('waiting', 'The canary nodes are updating or soaking.'),
  WaitingForWave: info(
    'waiting',
    'Other hosts are offered a release whose wave has not reached this one.',
    'Wait, or set `version.ignoreWaves`.',
  ),
  WaitingForPromotion: info('waiting', 'The policy named in `version.after` has not finished with the release.'),
  ReleaseTooNew: info('waiting', 'The release is younger than `version.minAge`.', 'Wait, or run `brupop expedite`.'),
  NodeTooNew: info('waiting', 'The node is younger than `minNodeAge`.'),
  OutsideWindow: info('waiting', 'No maintenance window is open.', 'Wait, or run `brupop expedite`.'),
  Frozen: info('waiting', 'A freeze is in force.', 'Wait, or remove the freeze from the policy.'),
  GateClosed: info(
    'waiting',
    'A Prometheus query returns a series, or cannot be answered.',
    'Run the query, and fix what it shows.',
  ),
  ReleaseSuspected: info('waiting', 'Pods have begun to crash on updated nodes only.', 'Look at the named pod.'),
  HostBusy: info('waiting', "Somebody else holds the host's update lock."),
  GoesLast: info(
    'waiting',
    'A PodDisruptionBudget allows no disruption of a pod here, so other nodes go first.',
    'Make the named workload healthy, or relax its budget.',
  ),
  Departing: info('waiting', 'An autoscaler or another tool is removing the node.'),

  Paused: info(
    'blocked',
    'Updates are paused for the cluster or for the policy.',
    'Run `brupop resume`, or unset `paused` in the policy.',
  ),
  Halted: info(
    'blocked',
    'The version failed, and is halted in the whole cluster.',
    'Find the cause with `brupop history`. Then wait for a newer release, or run `brupop resume` or `brupop rollback`.',
  ),
  InvalidPolicy: info(
    'blocked',
    "The node's policy has an error.",
    'Fix the policy; `kubectl describe brp` shows the error.',
  ),
  CrdsOutdated: info(
    'blocked',
    'The installed CRDs are older than the controller.',
    'Apply the manifest, or upgrade the `bottlerocket-shadow` chart.',
  ),
  VersionDenied: info('done', 'The release is in `version.deny`.', 'Wait for a newer release, or edit the list.'),
  TargetNotOffered: info(
    'blocked',
    'The host does not offer what `version.target` asks for.',
    "Check the version number and the host's repository, or set `version.ignoreWaves`.",
  ),
  DowngradeNotAllowed: info(
    'blocked',
    'The node runs a version above `version.target`.',
    'Raise the target, or set `version.allowDowngrade`.',
  ),
  HostVersionLocked: info(
    'blocked',
    "The host's own `version-lock` holds it back.",
    'Set `settings.updates.version-lock` to `latest` on the host.',
  ),
  UpdateCheckFailing: info(
    'blocked',
    'The host cannot check for updates.',
    'Check that the host can reach its update repository.',
  ),
  AgentMissing: info(
    'blocked',
    'No agent pod runs on the node.',
    'Run `brupop why NODE` to see what keeps the pod away.',
  ),
  AgentSilent: info(
    'blocked',
    'The agent is unready, has not reported, or did not answer an order.',
    "Read the agent pod's log.",
  ),
  AgentIncompatible: info(
    'blocked',
    'The agent speaks another protocol than the controller.',
    'Let the DaemonSet finish its rollout.',
  ),
  NodeNotReady: info('blocked', 'The node is not Ready.', 'Repair or delete the node.'),
  CordonedByOther: info(
    'blocked',
    'Somebody else has cordoned the node.',
    'Run `kubectl uncordon NODE` when they are done.',
  ),
  DoNotDisrupt: info(
    'blocked',
    'The node or one of its pods is annotated `do-not-disrupt`.',
    'Wait for the pod to end, or remove the annotation.',
  ),
  BarePod: info(
    'blocked',
    'The node runs a pod that no controller would recreate.',
    'Delete the pod, or set `drain.barePods: Evict`.',
  ),
  Postponed: info('blocked', 'The node runs a pod that `drain.postponeFor` selects.', 'Wait for the pod to end.'),
  NoRoom: info(
    'blocked',
    "The other nodes lack the CPU or memory for this node's pods.",
    'Add a node, or set `drain.noRoom: Evict`.',
  ),
  RollbackUnreachable: info(
    'blocked',
    'The node should roll back, but it or its agent does not answer, or its earlier version is not known.',
    'Replace the node, or run `signpost rollback-to-inactive` on it and reboot.',
  ),
  HostSettingsChanged: info(
    'blocked',
    'The node left before its agent could restore the host settings.',
    'Label the node again for a moment, or restore the settings by hand and delete the shadow.',
  ),
  NotLabelled: info(
    'blocked',
    'The node has not opted in to updates.',
    'Run `kubectl label node NODE bottlerocket.aws/updater-interface-version=2.0.0`.',
  ),

  StageFailed: info('failed', 'The host could not download or write the image.', `Read the message. ${THEN_RETRY}`),
  ActivateFailed: info(
    'failed',
    'The host could not activate the image, so it was not rebooted.',
    `Read the message. ${THEN_RETRY}`,
  ),
  HookFailed: info(
    'failed',
    'The Job of a hook failed or took too long.',
    "Read the Job's log, fix the cause and run `brupop retry NODE`.",
  ),
  DrainBlocked: info(
    'failed',
    'A PodDisruptionBudget never let a pod go, so the node was uncordoned.',
    'Make the named workload healthy, or relax its budget. The node then goes ahead at once.',
  ),
  DrainFailed: info(
    'failed',
    'The drain did not finish, so the node was uncordoned.',
    `Look at the named pod. ${THEN_RETRY}`,
  ),
  Interrupted: info('failed', 'Somebody uncordoned or rebooted the node during the attempt.', THEN_RETRY),
  RebootOverdue: info(
    'failed',
    'The reboot was claimed but has not landed, or the node has not come back.',
    `Read the instance's console output. ${HOLDS_SLOT}`,
  ),
  WrongVersion: info(
    'failed',
    'The node came back on another version, usually the old one.',
    `Read the instance's console output. ${THEN_RETRY}`,
  ),
  Unhealthy: info(
    'failed',
    'The node, its pods or the evicted workloads did not recover.',
    `Look at what the message names. ${HOLDS_SLOT}`,
  ),
  Vanished: info('failed', 'The Node was deleted during the attempt.', 'Find out what terminated the instance.'),
  BackingOff: info('failed', 'An earlier attempt, made by upstream, failed.', THEN_RETRY),
  Quarantined: info(
    'failed',
    'The node failed three times after rebooting into this version.',
    'Replace the node, wait for a newer release, or run `brupop retry NODE`.',
  ),
} as const satisfies Record<string, ReasonInfo>;

export type Reason = keyof typeof REASONS;

export interface Explanation {
  reason: Reason;
  message: string;
}

export function isReason(text: string | undefined): text is Reason {
  return text !== undefined && Object.hasOwn(REASONS, text);
}
