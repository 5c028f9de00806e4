{{/* What the three pod templates share. Unless it says otherwise, each takes root and component. */}}

{{/* Also takes annotations. */}}
{{- define "brupop.podMetadata" -}}
{{- $values := .root.Values.AsMap }}
{{- $labels := list $values.podLabels (dig "extra" .component "podLabels" dict $values) }}
{{- $annotations := list .annotations $values.podAnnotations (dig "extra" .component "podAnnotations" dict $values) -}}
metadata:
  labels:
    {{- include "brupop.labels" (dict "root" .root "component" .component "labels" (include "brupop.strings" $labels | fromYaml)) | nindent 4 }}
  {{- with include "brupop.strings" $annotations }}
  annotations:
    {{- . | nindent 4 }}
  {{- end }}
{{- end }}

{{- define "brupop.podSpec" -}}
{{- $placement := dig "placement" .component dict .root.Values.AsMap }}
{{- $isAgent := eq .component "agent" -}}
serviceAccountName: brupop-{{ .component }}-service-account
terminationGracePeriodSeconds: 15
{{- with .root.Values.image_pull_secrets }}
imagePullSecrets:
  {{- range kindIs "string" . | ternary (toString . | fromYamlArray) . }}
  {{- $name := . }}
  {{- if kindIs "map" . }}{{ $name = .name }}{{ end }}
  {{- if not (regexMatch "^[a-z0-9][a-z0-9.-]*$" (include "brupop.text" $name)) }}
  {{- fail "image_pull_secrets must be a list such as [{name: my-secret}], or that list inside a string" }}
  {{- end }}
  - name: {{ include "brupop.text" $name | quote }}
  {{- end }}
{{- end }}
{{- with $placement.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with include "brupop.strings" (list $placement.nodeSelector) }}
nodeSelector:
  {{- . | nindent 2 }}
{{- end }}
{{- with $placement.tolerations | default (ternary (list (dict "operator" "Exists")) list $isAgent) }}
tolerations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- with $placement.topologySpreadConstraints }}
topologySpreadConstraints:
  {{- tpl (toYaml .) $.root | nindent 2 }}
{{- end }}
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            {{- if $isAgent }}
            - { key: bottlerocket.aws/updater-interface-version, operator: In, values: ["2.0.0"] }
            {{- end }}
            - { key: kubernetes.io/os, operator: In, values: [linux] }
            - { key: kubernetes.io/arch, operator: In, values: [amd64, arm64] }
  {{- with $placement.podAffinity }}
  podAffinity:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- if $placement.podAntiAffinity }}
  podAntiAffinity:
    {{- toYaml $placement.podAntiAffinity | nindent 4 }}
  {{- else if not $isAgent }}
  {{- /* Only preferred, so that a one-node cluster can run every replica. */}}
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      {{- range $key, $weight := dict "kubernetes.io/hostname" 100 "topology.kubernetes.io/zone" 50 }}
      - weight: {{ $weight }}
        podAffinityTerm:
          topologyKey: {{ $key }}
          labelSelector:
            matchLabels:
              {{- include "brupop.selector" $.component | nindent 14 }}
      {{- end }}
  {{- end }}
{{- end }}

{{/* For the controller and the apiserver. Takes nothing. */}}
{{- define "brupop.restrictedPod" -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
{{- end }}

{{/* A Kubernetes quantity as a plain number. */}}
{{- define "brupop.quantity" -}}
{{- $text := include "brupop.text" . | trim }}
{{- $units := dict "" 1 "m" 0.001 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 }}
{{- $unit := regexFind "[A-Za-z]*$" $text }}
{{- if not (and (hasKey $units $unit) (regexMatch "^[0-9.]+(e[0-9]+)?[A-Za-z]*$" $text)) }}
{{- fail (printf "resources: %q is not a quantity such as 500m or 256Mi" $text) }}
{{- end }}
{{- mulf (trimSuffix $unit $text) (get $units $unit) -}}
{{- end }}

{{/* Also takes env, a map, and fields, a map from a variable to a field of the pod. Empty variables are left out. */}}
{{- define "brupop.container" -}}
{{- $values := .root.Values.AsMap }}
{{- $resources := dig "resources" .component "resources" dict $values | default dict }}
{{- $extra := dig "extra" .component "env" list $values | default list }}
{{- $env := dict
  "UV_USE_IO_URING" "0"
  "LOGGING_FORMATTER" $values.logging.formatter
  "LOGGING_ANSI_ENABLED" $values.logging.ansi_enabled
  "TRACING_FILTER_DIRECTIVE" (dig "logging" .component "tracing_filter" "" $values) }}
{{- $limit := 0 }}
{{- with ($resources.limits).memory }}{{ $limit = include "brupop.quantity" . | float64 | int64 }}{{ end }}
{{- if and $limit (eq .component "apiserver") }}{{ $_ := set $env "MEMORY_LIMIT_BYTES" (toString $limit) }}{{ end }}
{{- range $name, $value := .env }}{{ $_ := set $env $name $value }}{{ end }}
{{- $fields := merge (dict "POD_NAMESPACE" "metadata.namespace" "MY_NODE_NAME" "spec.nodeName") (.fields | default dict) }}
{{- range $extra }}{{ $_ := unset $env .name }}{{ $_ := unset $fields .name }}{{ end -}}
name: brupop
image: {{ trim $values.image | quote }}
imagePullPolicy: {{ $values.image_pull_policy }}
command:
  - node
  {{- /* A release of Bottlerocket that breaks JIT compilers must not take the operator with it. */}}
  - --jitless
  {{- if eq .component "agent" }}
  - --max-semi-space-size=1
  - --max-old-space-size=16
  - --v8-pool-size=1
  {{- else }}
  {{- $mebibytes := div $limit 1048576 }}
  {{- /* The controller makes much short-lived garbage, while the apiserver needs the room for its sockets. */}}
  {{- if eq .component "controller" }}
  - --max-semi-space-size={{ div ($mebibytes | default 256) 16 | min 16 | max 1 }}
  {{- else }}
  - --max-semi-space-size=2
  - --heap-growing-percent=25
  {{- end }}
  {{- if $limit }}
  {{- /* The rest of the limit is for Node.js itself, young objects and socket buffers. */}}
  - --max-old-space-size={{ div $mebibytes 2 }}
  {{- end }}
  {{- end }}
  - /app/{{ .component }}.cjs
env:
  {{- range $name, $path := $fields }}
  - name: {{ $name }}
    valueFrom:
      fieldRef:
        fieldPath: {{ $path }}
  {{- end }}
  {{- range $name, $value := $env }}
  {{- with include "brupop.text" $value | trim }}
  - name: {{ $name }}
    value: {{ quote . }}
  {{- end }}
  {{- end }}
  {{- range $extra }}
  {{- $variable := omit . "value" }}
  {{- if hasKey . "value" }}{{ $_ := set $variable "value" (include "brupop.text" .value) }}{{ end }}
  {{- list $variable | toYaml | nindent 2 }}
  {{- end }}
{{- with $resources }}
resources:
  {{- toYaml . | nindent 2 }}
{{- end }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
  {{- if eq .component "agent" }}
  seLinuxOptions:
    user: system_u
    role: system_r
    type: {{ quote $values.agent.seLinuxType }}
    level: s0
  {{- end }}
{{- end }}

{{/* Takes port, scheme, and the paths ready and live. */}}
{{- define "brupop.probes" -}}
readinessProbe:
  httpGet: { path: {{ .ready }}, port: {{ .port }}, scheme: {{ .scheme }} }
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 3
livenessProbe:
  httpGet: { path: {{ .live }}, port: {{ .port }}, scheme: {{ .scheme }} }
  periodSeconds: 20
  timeoutSeconds: 10
  failureThreshold: 6
{{- end }}
