{{- $apiserver := dict "root" . "component" "apiserver" "name" "brupop-apiserver" }}
{{- $port := include "brupop.number" .Values.apiserver_internal_port -}}
apiVersion: v1
kind: Service
{{ include "brupop.metadata" $apiserver }}
spec:
  selector:
    {{- include "brupop.selector" "apiserver" | nindent 4 }}
  ports:
    - name: https
      port: {{ include "brupop.number" .Values.apiserver_service_port }}
      targetPort: {{ $port }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "brupop.metadata" $apiserver }}
spec:
  replicas: {{ include "brupop.number" .Values.replicas.apiserver }}
  selector:
    matchLabels:
      {{- include "brupop.selector" "apiserver" | nindent 6 }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 34%
  template:
    {{- include "brupop.podMetadata" $apiserver | nindent 4 }}
    spec:
      {{- include "brupop.podSpec" $apiserver | nindent 6 }}
      {{- include "brupop.restrictedPod" . | nindent 6 }}
      containers:
        {{- /* Node.js gives each TLS socket large buffers and uses little of them. Mapped apart, the rest costs nothing. */}}
        {{- $env := dict
          "MALLOC_MMAP_THRESHOLD_" "16384"
          "MALLOC_TOP_PAD_" "0"
          "SERVICE_ACCOUNT_DIR" "/var/run/secrets/kubernetes.io/serviceaccount"
          "TLS_DIR" "/etc/brupop/tls"
          "APISERVER_INTERNAL_PORT" $port }}
        - {{ include "brupop.container" (merge (dict "env" $env) $apiserver) | indent 10 | trim }}
          ports:
            - { name: https, containerPort: {{ $port }} }
          {{- include "brupop.probes" (dict "port" $port "scheme" "HTTPS" "ready" "/ping" "live" "/ping") | nindent 10 }}
          volumeMounts:
            - { name: tls, mountPath: /etc/brupop/tls, readOnly: true }
      volumes:
        - name: tls
          secret: { secretName: brupop-serving-tls }
