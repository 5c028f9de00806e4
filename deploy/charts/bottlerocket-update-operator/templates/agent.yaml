{{- $agent := dict "root" . "component" "agent" }}
{{- $user := include "brupop.number" .Values.agent.runAsUser -}}
apiVersion: apps/v1
kind: DaemonSet
{{ include "brupop.metadata" (merge (dict "name" "brupop-agent") $agent) }}
spec:
  selector:
    matchLabels:
      {{- include "brupop.selector" "agent" | nindent 6 }}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      # No surge: a host must never have two agents.
      maxSurge: 0
      maxUnavailable: 25%
  template:
    {{- include "brupop.podMetadata" $agent | nindent 4 }}
    spec:
      {{- include "brupop.podSpec" $agent | nindent 6 }}
      automountServiceAccountToken: false
      # The agent finds the apiserver through its service link, so that it works while cluster DNS is down.
      enableServiceLinks: true
      securityContext:
        runAsUser: {{ $user }}
        runAsGroup: {{ $user }}
        # Bottlerocket's group `api`, which may use the socket.
        supplementalGroups: [274]
        seccompProfile:
          type: RuntimeDefault
      containers:
        {{- $env := dict
          "HOST_API_SOCKET" "/run/api.sock"
          "TOKEN_FILE" "/etc/brupop/token/token"
          "CA_FILE" "/etc/brupop/ca/ca.crt"
          "APISERVER_SERVICE_PORT" (include "brupop.number" .Values.apiserver_service_port)
          "UPDATE_CHECK_INTERVAL" .Values.update_check_interval }}
        - {{ include "brupop.container" (merge (dict "env" $env) $agent) | indent 10 | trim }}
          volumeMounts:
            - { name: host-api, mountPath: /run/api.sock }
            - { name: token, mountPath: /etc/brupop/token, readOnly: true }
            - { name: ca, mountPath: /etc/brupop/ca, readOnly: true }
      volumes:
        - name: host-api
          hostPath: { path: /run/api.sock, type: Socket }
        - name: token
          projected:
            sources:
              - serviceAccountToken: { audience: brupop-apiserver, path: token, expirationSeconds: 3600 }
        - name: ca
          configMap: { name: brupop-ca-bundle }
