{{- $prometheus := .Values.prometheus }}
{{- $namespace := include "brupop.namespace" . }}
{{- range $component := list "controller" "apiserver" }}
{{- $monitor := (get $prometheus $component).serviceMonitor }}
{{- if include "brupop.enabled" $monitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "brupop.metadata" (dict "root" $ "component" $component "name" (printf "brupop-%s" $component) "labels" $monitor.labels) }}
spec:
  namespaceSelector:
    matchNames: [{{ quote $namespace }}]
  selector:
    matchLabels:
      {{- include "brupop.selector" $component | nindent 6 }}
  endpoints:
    {{- if eq $component "controller" }}
    - port: main
    {{- else }}
    - port: https
      scheme: https
      tlsConfig:
        serverName: brupop-apiserver.{{ $namespace }}.svc
        ca:
          configMap: { name: brupop-ca-bundle, key: ca.crt }
    {{- end }}
{{- end }}
{{- end }}
{{- if include "brupop.enabled" $prometheus.rules.enabled }}
{{- $runbook := $prometheus.rules.runbookUrl | default "" | trim | default "docs/runbook.md" }}
{{- $spec := .Files.Get "monitoring/rules.yaml" | fromYaml }}
{{- range $spec.groups }}
{{- range .rules }}
{{- $_ := set .annotations "runbook_url" (replace "RUNBOOK_URL" $runbook .annotations.runbook_url) }}
{{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "brupop.metadata" (dict "root" . "component" "controller" "name" "brupop" "labels" $prometheus.rules.labels) }}
spec:
  {{- toYaml $spec | nindent 2 }}
{{- end }}
{{- if include "brupop.enabled" $prometheus.dashboard.enabled }}
{{- $labels := merge dict ($prometheus.dashboard.labels | default dict) (dict "grafana_dashboard" "1") }}
---
apiVersion: v1
kind: ConfigMap
{{ include "brupop.metadata" (dict "root" . "component" "controller" "name" "brupop-dashboard" "labels" $labels) }}
data:
  brupop.json: |
    {{- .Files.Get "monitoring/dashboard.json" | trim | nindent 4 }}
{{- end }}
