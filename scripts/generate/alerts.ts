export interface Alert {
  name: string;
  expr: string;
  for: string;
  severity: 'warning' | 'critical';
  /** Prometheus fills in `{{ ... }}`. */
  summary: string;
  /** For the runbook, in Markdown. */
  meaning: string;
  steps: string[];
}

/** Aggregating away the pod keeps `for` running through a change of leader. */
function nodesWith(matcher: string): string {
  return `max by (namespace, reason) (brupop_nodes{${matcher}}) > 0`;
}

function apiserverRate(matcher = ''): string {
  return `sum by (namespace) (rate(brupop_apiserver_requests_total${matcher}[10m]))`;
}

/** The controller knows the certificates that it issues, and each apiserver the one that it really serves. */
export const CERTIFICATE_EXPIRY =
  'max by (namespace, certificate) (brupop_certificate_expiry_timestamp_seconds) or label_replace(' +
  'min by (namespace) (brupop_apiserver_certificate_expiry_timestamp_seconds), "certificate", "served", "", "")';

const LOGS = 'kubectl -n brupop-bottlerocket-aws logs -l brupop.bottlerocket.aws/component';

export const ALERTS: readonly Alert[] = [
  {
    name: 'BrupopRolloutHalted',
    expr: 'max by (namespace, version, cause) (brupop_halted_version) > 0',
    for: '1m',
    severity: 'critical',
    summary: 'Bottlerocket {{ $labels.version }} is halted ({{ $labels.cause }}).',
    meaning:
      'A version failed on the nodes that tried it, and no other node will install it. Those nodes may be down, or ' +
      'may be running broken workloads. The alert ends once no node runs the version or is heading for it.',
    steps: [
      'Run `brupop status` for the cause, and `brupop history` for the nodes that tried the version.',
      'If the release is at fault, run `brupop rollback --from BAD --to GOOD`, and replace nodes that never came back. ' +
        'A newer release goes ahead by itself.',
      'If it is not, fix the cause and run `brupop resume`.',
    ],
  },
  {
    name: 'BrupopSlotHeldTooLong',
    expr: 'max by (namespace) (brupop_oldest_slot_age_seconds) > 3600',
    for: '5m',
    severity: 'warning',
    summary: 'A node has held an update slot for {{ $value | humanizeDuration }}.',
    meaning:
      'A node that the operator took down keeps its slot until it is healthy. At the default budget of one, nothing ' +
      'else updates meanwhile. A long `drain.waitFor` or `health.soak` also holds a slot; raise the threshold if you ' +
      'use those.',
    steps: [
      'Run `brupop status` to find the holder, then `brupop why NODE`.',
      'Repair the node or delete it. Either frees the slot.',
      'To let the rollout go on regardless, run `brupop retry NODE`.',
    ],
  },
  {
    name: 'BrupopNodesFailing',
    expr: nodesWith('class="failed"'),
    for: '30m',
    severity: 'warning',
    summary: '{{ $value }} nodes have failed to update ({{ $labels.reason }}).',
    meaning: 'Attempts have failed, and retries have not put it right. The other nodes go on updating.',
    steps: ['Run `brupop status` to find the nodes, then `brupop why NODE`.', 'Follow [the reason](#failed).'],
  },
  {
    name: 'BrupopNodesOutdated',
    expr: 'max by (namespace) (brupop_oldest_outdated_node_age_seconds) > 14 * 86400',
    for: '1h',
    severity: 'warning',
    summary: 'A node has been behind for {{ $value | humanizeDuration }}.',
    meaning:
      'A node was offered a newer version more than two weeks ago and still lacks it. Raise the threshold if your ' +
      '`version.minAge`, windows and freezes add up to more.',
    steps: [
      'Run `brupop status` to see who waits for what. Look for a forgotten pause, cordon or `do-not-disrupt`.',
      'Follow [the reason](#reasons).',
    ],
  },
  {
    name: 'BrupopUpdateChecksFailing',
    expr: 'max by (namespace) (brupop_update_checks_failing) > 0',
    for: '1h',
    severity: 'warning',
    summary: '{{ $value }} hosts cannot check for updates.',
    meaning: 'These hosts cannot read their update repository, so they would not notice a release.',
    steps: [
      "Run `brupop why NODE` for the host's own error.",
      "Check the host's route to `settings.updates.metadata-base-url`, its proxy settings and its clock.",
    ],
  },
  {
    name: 'BrupopAgentsUnavailable',
    expr: nodesWith('reason=~"AgentMissing|AgentSilent|AgentIncompatible"'),
    for: '30m',
    severity: 'warning',
    summary: '{{ $value }} labelled nodes have no working agent ({{ $labels.reason }}).',
    meaning: 'A node without a working agent is never updated.',
    steps: [
      'Run `brupop why NODE`. It names the taint or admission rule that keeps the agent away.',
      'If every agent is silent, run `brupop doctor`: the apiserver or its certificate is the likely cause.',
    ],
  },
  {
    name: 'BrupopMisconfigured',
    expr: nodesWith('reason=~"InvalidPolicy|CrdsOutdated"'),
    for: '15m',
    severity: 'warning',
    summary: '{{ $value }} nodes are held back by the configuration ({{ $labels.reason }}).',
    meaning: 'A policy has an error, or the CRDs are older than the controller. No update starts on these nodes.',
    steps: [
      'For `InvalidPolicy`, run `kubectl describe brp` and fix the field that it names.',
      'For `CrdsOutdated`, apply the manifest again or upgrade the `bottlerocket-shadow` chart.',
    ],
  },
  {
    name: 'BrupopNoLeader',
    expr: 'max by (namespace) (brupop_controller_leader) == 0 or absent(brupop_controller_leader)',
    for: '10m',
    severity: 'critical',
    summary: 'No brupop controller is leading, or none is being scraped.',
    meaning:
      'Nothing starts, a node in the middle of an update stays cordoned, and the alerts about the fleet are silent.',
    steps: [
      'Run `brupop doctor`.',
      `Run \`${LOGS}=brupop-controller\`. A bad setting is named in the last line.`,
      'If a controller does lead, check that Prometheus has it as a target.',
    ],
  },
  {
    name: 'BrupopCertificateExpiring',
    expr: `(${CERTIFICATE_EXPIRY}) - time() < 7 * 86400`,
    for: '15m',
    severity: 'critical',
    summary: 'The {{ $labels.certificate }} certificate expires within a week.',
    meaning:
      'Renewal is overdue. Once the certificate expires, agents cannot report and nothing updates. Lower the ' +
      'threshold if you have set `certificates.lifetime` to three weeks or less.',
    steps: [
      `Run \`${LOGS}=brupop-controller\` and look for a refused write of a Secret.`,
      'With `certificates.source: cert-manager`, run `kubectl -n brupop-bottlerocket-aws describe certificates`.',
    ],
  },
  {
    name: 'BrupopApiserverErrors',
    expr: `${apiserverRate('{code=~"5.."}')} / ${apiserverRate()} > 0.1`,
    for: '15m',
    severity: 'warning',
    summary: "{{ $value | humanizePercentage }} of requests to brupop's apiserver fail.",
    meaning: 'Agents cannot report or claim their reboots. They keep trying, so updates are late and none is lost.',
    steps: [
      `Run \`${LOGS}=apiserver\`.`,
      'Run `brupop doctor`. Look for a missing CRD, changed RBAC or a Kubernetes API server in trouble.',
    ],
  },
  {
    name: 'BrupopNotificationsFailing',
    expr: 'sum by (namespace) (increase(brupop_notifications_total{result="failed"}[1h])) > 0',
    for: '1m',
    severity: 'warning',
    summary: 'A brupop notification could not be delivered.',
    meaning: 'The webhook refused a notification, or did not answer any of seven tries. Updates are not affected.',
    steps: [
      `Run \`${LOGS}=brupop-controller\` and look for \`sending a notification failed\`.`,
      'Correct the URL in the Secret. No restart is needed.',
      'Run `brupop status` for what you missed.',
    ],
  },
];

/** The chart puts the runbook's address in its place. */
const RUNBOOK_PLACEHOLDER = 'RUNBOOK_URL';

export function ruleGroups(): object {
  const rules = ALERTS.map(({ name, expr, for: pending, severity, summary }) => ({
    alert: name,
    expr,
    for: pending,
    labels: { severity },
    annotations: { summary, runbook_url: `${RUNBOOK_PLACEHOLDER}#${name.toLowerCase()}` },
  }));
  return { groups: [{ name: 'brupop', rules }] };
}
