# Written by `npm run generate`. Do not edit.
groups:
  - name: brupop
    rules:
      - alert: BrupopRolloutHalted
        expr: max by (namespace, version, cause) (brupop_halted_version) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Bottlerocket {{ $labels.version }} is halted ({{ $labels.cause }}).
          runbook_url: RUNBOOK_URL#brupoprollouthalted
      - alert: BrupopSlotHeldTooLong
        expr: max by (namespace) (brupop_oldest_slot_age_seconds) > 3600
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A node has held an update slot for {{ $value | humanizeDuration }}.
          runbook_url: RUNBOOK_URL#brupopslotheldtoolong
      - alert: BrupopNodesFailing
        expr: max by (namespace, reason) (brupop_nodes{class="failed"}) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value }} nodes have failed to update ({{ $labels.reason }}).'
          runbook_url: RUNBOOK_URL#brupopnodesfailing
      - alert: BrupopNodesOutdated
        expr: max by (namespace) (brupop_oldest_outdated_node_age_seconds) > 14 * 86400
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A node has been behind for {{ $value | humanizeDuration }}.
          runbook_url: RUNBOOK_URL#brupopnodesoutdated
      - alert: BrupopUpdateChecksFailing
        expr: max by (namespace) (brupop_update_checks_failing) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: '{{ $value }} hosts cannot check for updates.'
          runbook_url: RUNBOOK_URL#brupopupdatechecksfailing
      - alert: BrupopAgentsUnavailable
        expr: max by (namespace, reason) (brupop_nodes{reason=~"AgentMissing|AgentSilent|AgentIncompatible"}) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value }} labelled nodes have no working agent ({{ $labels.reason }}).'
          runbook_url: RUNBOOK_URL#brupopagentsunavailable
      - alert: BrupopMisconfigured
        expr: max by (namespace, reason) (brupop_nodes{reason=~"InvalidPolicy|CrdsOutdated"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value }} nodes are held back by the configuration ({{ $labels.reason }}).'
          runbook_url: RUNBOOK_URL#brupopmisconfigured
      - alert: BrupopNoLeader
        expr: max by (namespace) (brupop_controller_leader) == 0 or absent(brupop_controller_leader)
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: No brupop controller is leading, or none is being scraped.
          runbook_url: RUNBOOK_URL#brupopnoleader
      - alert: BrupopCertificateExpiring
        expr: (max by (namespace, certificate) (brupop_certificate_expiry_timestamp_seconds) or label_replace(min by (namespace) (brupop_apiserver_certificate_expiry_timestamp_seconds), "certificate", "served", "", "")) - time() < 7 * 86400
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: The {{ $labels.certificate }} certificate expires within a week.
          runbook_url: RUNBOOK_URL#brupopcertificateexpiring
      - alert: BrupopApiserverErrors
        expr: sum by (namespace) (rate(brupop_apiserver_requests_total{code=~"5.."}[10m])) / sum by (namespace) (rate(brupop_apiserver_requests_total[10m])) > 0.1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests to brupop's apiserver fail."
          runbook_url: RUNBOOK_URL#brupopapiservererrors
      - alert: BrupopNotificationsFailing
        expr: sum by (namespace) (increase(brupop_notifications_total{result="failed"}[1h])) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: A brupop notification could not be delivered.
          runbook_url: RUNBOOK_URL#brupopnotificationsfailing
