{{- $controller := dict "root" . "component" "controller" }}
{{- $scrape := dict "annotations" (dict "prometheus.io/scrape" "true" "prometheus.io/port" "8080") }}
{{- $notifications := .Values.notifications }}
{{- $timeouts := list }}
{{- range $name, $value := .Values.timeouts }}
{{- $timeouts = append $timeouts (printf "%s=%s" $name (include "brupop.text" $value)) }}
{{- end }}
{{- $env := dict
  "SERVICE_ACCOUNT_DIR" "/var/run/secrets/kubernetes.io/serviceaccount"
  "METRICS_PORT" "8080"
  "MAX_CONCURRENT_UPDATE" .Values.max_concurrent_updates
  "SCHEDULER_CRON_EXPRESSION" .Values.scheduler_cron_expression
  "EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC" .Values.exclude_from_lb_wait_time_in_sec
  "HOOK_NAMESPACES" ((.Values.hooks).namespaces | default list | uniq | join ",")
  "TIMEOUTS" (join "," $timeouts)
  "CERTIFICATE_SOURCE" .Values.certificates.source
  "CA_LIFETIME" .Values.certificates.caLifetime
  "CERTIFICATE_LIFETIME" .Values.certificates.lifetime
  "LEASE_DURATION" .Values.lease_duration }}
{{- if not (regexMatch "^[0: ]*$" (print .Values.update_window_start .Values.update_window_stop)) }}
{{- $_ := set $env "UPDATE_WINDOW_START" .Values.update_window_start }}
{{- $_ := set $env "UPDATE_WINDOW_STOP" .Values.update_window_stop }}
{{- /* Any cron expression outranks the window, so the one that means "always" has to go. */}}
{{- if regexMatch `^\s*(\*\s*){6,7}$` .Values.scheduler_cron_expression }}
{{- $_ := unset $env "SCHEDULER_CRON_EXPRESSION" }}
{{- end }}
{{- end }}
{{- if $notifications.secretName }}
{{- $_ := set $env "NOTIFY_URL_FILE" (printf "/etc/brupop/notify/%s" $notifications.secretKey) }}
{{- $_ := set $env "NOTIFY_FORMAT" $notifications.format }}
{{- end -}}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
{{ include "brupop.metadata" (merge (dict "name" "brupop-controller-high-priority" "clusterScoped" true) $controller) }}
value: 1000000
preemptionPolicy: Never
---
apiVersion: v1
kind: Service
{{ include "brupop.metadata" (merge (dict "name" "brupop-controller-server") $scrape $controller) }}
spec:
  selector:
    {{- include "brupop.selector" "controller" | nindent 4 }}
  ports:
    - name: main
      port: {{ include "brupop.number" .Values.controller_service_port }}
      targetPort: 8080
---
apiVersion: apps/v1
kind: Deployment
{{ include "brupop.metadata" (merge (dict "name" "brupop-controller-deployment") $controller) }}
spec:
  replicas: {{ include "brupop.number" .Values.replicas.controller }}
  selector:
    matchLabels:
      {{- include "brupop.selector" "controller" | nindent 6 }}
  strategy:
    # Upstream's controller takes no lease, so it has to be gone before ours starts.
    type: Recreate
  template:
    {{- include "brupop.podMetadata" (merge dict $scrape $controller) | nindent 4 }}
    spec:
      {{- include "brupop.podSpec" $controller | nindent 6 }}
      {{- include "brupop.restrictedPod" . | nindent 6 }}
      containers:
        {{- $fields := dict "POD_NAME" "metadata.name" "POD_UID" "metadata.uid" }}
        - {{ include "brupop.container" (merge (dict "env" $env "fields" $fields) $controller) | indent 10 | trim }}
          ports:
            - { name: metrics, containerPort: 8080 }
          {{- include "brupop.probes" (dict "port" 8080 "scheme" "HTTP" "ready" "/readyz" "live" "/healthz") | nindent 10 }}
      {{- with $notifications.secretName }}
          volumeMounts:
            - { name: notify, mountPath: /etc/brupop/notify, readOnly: true }
      volumes:
        - name: notify
          # Optional, because a missing Secret must not stop updates.
          secret: { secretName: {{ quote . }}, optional: true }
      {{- end }}
