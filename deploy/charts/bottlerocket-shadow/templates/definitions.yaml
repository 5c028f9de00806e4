{{- /* Templates, not a crds/ folder: Helm never upgrades those, and the webhook's address depends on the values. */}}
{{- $namespace := .Values.namespace | default .Release.Namespace | toString }}
{{- $shadows := .Files.Get "definitions/shadows.yaml" | fromYaml }}
{{- $service := $shadows.spec.conversion.webhook.clientConfig.service }}
{{- $_ := set $service "namespace" $namespace }}
{{- $_ := set $service "port" (.Values.apiserver_service_port | default $service.port | toString | trim | atoi) }}
{{- if eq (.Values.certificates).source "cert-manager" }}
{{- $_ := set $shadows.metadata.annotations "cert-manager.io/inject-ca-from" (printf "%s/brupop-serving" $namespace) }}
{{- end }}
{{- range list $shadows (.Files.Get "definitions/policies.yaml" | fromYaml) }}
{{- $_ := set .metadata.annotations "helm.sh/resource-policy" "keep" }}
---
{{ toYaml . }}
{{- end }}
