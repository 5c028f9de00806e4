{{- if include "brupop.enabled" .Values.networkPolicy.enabled }}
{{- $port := include "brupop.number" .Values.apiserver_internal_port }}
{{- range $component := list "agent" "apiserver" "controller" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "brupop.metadata" (dict "root" $ "component" $component "name" (print "brupop-" $component)) }}
spec:
  podSelector:
    matchLabels:
      {{- include "brupop.selector" $component | nindent 6 }}
  {{- if eq $component "agent" }}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector:
            matchLabels:
              {{- include "brupop.selector" "apiserver" | nindent 14 }}
      ports:
        - { protocol: TCP, port: {{ $port }} }
        {{- with include "brupop.number" $.Values.apiserver_service_port }}
        {{- if ne . $port }}
        # Some network plugins judge a connection before the Service's port is translated.
        - { protocol: TCP, port: {{ . }} }
        {{- end }}
        {{- end }}
  {{- else if eq $component "apiserver" }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - { protocol: TCP, port: {{ $port }} }
      {{- with $.Values.networkPolicy.apiserverFrom }}
      from:
        - podSelector:
            matchLabels:
              {{- include "brupop.selector" "agent" | nindent 14 }}
        {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- else }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - { protocol: TCP, port: 8080 }
      {{- with $.Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- end }}
{{- end }}
{{- end }}
