{{- range $component := list "apiserver" "controller" }}
{{- /* A budget on a single replica would block every other tool's drain for good. */}}
{{- if gt (get $.Values.replicas $component | include "brupop.number" | atoi) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "brupop.metadata" (dict "root" $ "component" $component "name" (print "brupop-" $component)) }}
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "brupop.selector" $component | nindent 6 }}
{{- end }}
{{- end }}
