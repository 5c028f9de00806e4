{{/* A scalar as text. Helm reads every number as a float, and would print a million as 1e+06. */}}
{{- define "brupop.text" -}}
{{- if kindIs "invalid" . -}}
{{- else if and (kindIs "float64" .) (eq (floor .) .) -}}
{{- int64 . -}}
{{- else -}}
{{- toString . -}}
{{- end -}}
{{- end }}

{{- define "brupop.number" -}}
{{- include "brupop.text" . | trim | atoi -}}
{{- end }}

{{/* "true" or nothing, for a switch that may be quoted. */}}
{{- define "brupop.enabled" -}}
{{- if eq (toString . | trim | lower) "true" }}true{{ end -}}
{{- end }}

{{- define "brupop.namespace" -}}
{{- include "brupop.text" (.Values.namespace | default .Release.Namespace) -}}
{{- end }}

{{/* A list of maps as one YAML map of strings. Later maps win. */}}
{{- define "brupop.strings" -}}
{{- $merged := dict }}
{{- range . }}
{{- range $key, $value := . }}
{{- $_ := set $merged $key (include "brupop.text" $value) }}
{{- end }}
{{- end }}
{{- if $merged }}{{ toYaml $merged }}{{ end -}}
{{- end }}

{{/* Takes "agent", "apiserver" or "controller". Selectors are immutable, so this stays as upstream has it. */}}
{{- define "brupop.selector" -}}
brupop.bottlerocket.aws/component: {{ eq . "controller" | ternary "brupop-controller" . }}
{{- end }}

{{/* Takes root, component and, optionally, labels. */}}
{{- define "brupop.labels" -}}
{{- $selector := include "brupop.selector" .component | fromYaml }}
{{- $standard := dict "app.kubernetes.io/part-of" "brupop" "app.kubernetes.io/component" (values $selector | first) }}
{{- include "brupop.strings" (list $standard (dig "extra" .component "labels" dict .root.Values.AsMap) .labels $selector) }}
{{- end }}

{{/*
An object's metadata. Takes root, component and name and, optionally, labels, annotations, and either another
namespace or clusterScoped.
*/}}
{{- define "brupop.metadata" -}}
metadata:
  name: {{ .name }}
  {{- if not .clusterScoped }}
  namespace: {{ .namespace | default (include "brupop.namespace" .root) | quote }}
  {{- end }}
  labels:
    {{- include "brupop.labels" . | nindent 4 }}
  {{- with include "brupop.strings" (list .annotations (dig "extra" .component "annotations" dict .root.Values.AsMap)) }}
  annotations:
    {{- . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* Binds the role of that name to the component's service account. Takes what brupop.metadata takes. */}}
{{- define "brupop.binding" -}}
{{- $kind := empty .clusterScoped | ternary "Role" "ClusterRole" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "brupop.metadata" (set (omit . "name") "name" (printf "%s-binding" .name)) }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: brupop-{{ .component }}-service-account
    namespace: {{ include "brupop.namespace" .root | quote }}
{{- end }}
