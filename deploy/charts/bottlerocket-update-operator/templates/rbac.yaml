{{- range $component := list "agent" "apiserver" "controller" }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "brupop.metadata" (dict "root" $ "component" $component "name" (printf "brupop-%s-service-account" $component)) }}
{{- end }}

{{- $role := dict "root" . "component" "agent" "name" "brupop-agent-role" "clusterScoped" true }}
---
# The agent needs no rights. The role is here to replace upstream's, which has the same name.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "brupop.metadata" $role }}
rules: []
---
{{ include "brupop.binding" $role }}

{{- $role = dict "root" . "component" "apiserver" "name" "brupop-apiserver-role" "clusterScoped" true }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "brupop.metadata" $role }}
rules:
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
---
{{ include "brupop.binding" $role }}

{{- $role = omit $role "clusterScoped" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "brupop.metadata" $role }}
rules:
  - apiGroups: [brupop.bottlerocket.aws]
    resources: [bottlerocketshadows]
    verbs: [get, list, watch]
  - apiGroups: [brupop.bottlerocket.aws]
    resources: [bottlerocketshadows/status]
    verbs: [patch]
---
{{ include "brupop.binding" $role }}

{{- $role = dict "root" . "component" "controller" "name" "brupop-controller-role" "clusterScoped" true }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "brupop.metadata" $role }}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [list, watch]
  - apiGroups: [brupop.bottlerocket.aws]
    resources: [bottlerocketupdatepolicies]
    verbs: [get, list, watch, create]
  - apiGroups: [brupop.bottlerocket.aws]
    resources: [bottlerocketupdatepolicies/status]
    verbs: [patch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [bottlerocketshadows.brupop.bottlerocket.aws, bottlerocketupdatepolicies.brupop.bottlerocket.aws]
    verbs: [get, list, watch]
  {{- if eq .Values.certificates.source "controller" }}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [bottlerocketshadows.brupop.bottlerocket.aws]
    verbs: [patch]
  {{- end }}
---
{{ include "brupop.binding" $role }}

{{- $role = omit $role "clusterScoped" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "brupop.metadata" $role }}
rules:
  - apiGroups: [brupop.bottlerocket.aws]
    resources: [bottlerocketshadows]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [brupop.bottlerocket.aws]
    resources: [bottlerocketshadows/status]
    verbs: [patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [brupop-controller]
    verbs: [get, list, watch, create, update, patch]
  # The ledger, the CA bundle and the pages of the history, whose names are not known in advance.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    {{- if eq .Values.certificates.source "controller" }}
    resourceNames: [brupop-ca, brupop-serving-tls]
    verbs: [get, list, watch, create, update, patch]
    {{- else }}
    resourceNames: [brupop-serving-tls]
    verbs: [get, list, watch]
    {{- end }}
  # To find the settings that upstream ran with.
  - apiGroups: [apps]
    resources: [replicasets, controllerrevisions]
    verbs: [list]
---
{{ include "brupop.binding" $role }}

{{- range (.Values.hooks).namespaces | default list | uniq }}
{{- $role = dict "root" $ "component" "controller" "name" "brupop-hooks-role" "namespace" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "brupop.metadata" $role }}
rules:
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, delete]
---
{{ include "brupop.binding" $role }}
{{- end }}
