# Written by `npm run generate`. Do not edit.

# Where the operator runs. It has to exist, and both charts have to agree. Empty: the release's namespace.
namespace: brupop-bottlerocket-aws
# The image of all three programs. The default is a placeholder: build the image and name it here.
image: localhost/brupop:0.1.0
# When to pull it.
image_pull_policy: IfNotPresent
# Secrets to pull it with: a list such as `[{name: ecr}]`, or that list inside a string.
image_pull_secrets: []
# How many nodes may be disrupted at once, or `unlimited` (1,000). For policies that set no budget.
max_concurrent_updates: '1'
# When updates may start, in UTC: second, minute, hour, day, month, weekday, year. For policies without windows.
scheduler_cron_expression: '* * * * * * *'
# With `update_window_stop`, a daily window in UTC. A cron expression other than the default outranks it.
update_window_start: 0:0:0
# The end of that window. Both at `0:0:0`: no window.
update_window_stop: 0:0:0
# If positive, take a node out of load balancers and wait this many seconds before draining it.
exclude_from_lb_wait_time_in_sec: '0'
# How often each agent looks for a new release.
update_check_interval: 2m
# The controller's deadlines by name, such as `{drain: 30m}`.
timeouts: {}
# How long the standby controller waits for a leader that has died.
lease_duration: 15s
hooks:
  # Namespaces in which the controller may run the Jobs of a policy's hooks. They have to exist.
  namespaces: []
notifications:
  # A Secret in the operator's namespace with a webhook's URL. Empty: none.
  secretName: ''
  # The key that holds the URL.
  secretKey: url
  # `slack` or `json`.
  format: slack
certificates:
  # Who issues the apiserver's certificate: `controller` or `cert-manager`. Both charts have to agree.
  source: controller
  # The lifetime of the controller's CA.
  caLifetime: 1825d
  # The same for the serving certificate that it issues.
  lifetime: 90d
  # With cert-manager, an issuer of your own that fills in `ca.crt`. Empty: the chart makes one.
  issuerRef: {}
replicas:
  # Apiserver pods.
  apiserver: 3
  # Controller pods. One leads.
  controller: 2
# The port on which the apiserver listens.
apiserver_internal_port: '8443'
# The port of the apiserver's Service. Both charts have to agree.
apiserver_service_port: '443'
# The port of the Service for the controller's metrics.
controller_service_port: '80'
agent:
  # The agent's user and group. Anything but root is untried on a real host.
  runAsUser: 0
  # The agent's SELinux type. The narrower `control_t` should do, but is untried on a real host.
  seLinuxType: super_t
logging:
  # `json`, or `full`, `compact` or `pretty` for text.
  formatter: json
  # Colour in text logs.
  ansi_enabled: 'false'
  agent:
    # A level, then optionally `,module=level`.
    tracing_filter: info
  apiserver:
    # A level, then optionally `,module=level`.
    tracing_filter: info
  controller:
    # A level, then optionally `,module=level`.
    tracing_filter: info
prometheus:
  controller:
    serviceMonitor:
      # Create a ServiceMonitor for the controller.
      enabled: false
      # Labels by which your monitoring finds it.
      labels: {}
  apiserver:
    serviceMonitor:
      # Create a ServiceMonitor for the apiserver.
      enabled: false
      # Labels by which your monitoring finds it.
      labels: {}
  rules:
    # Create a PrometheusRule with the alerts.
    enabled: false
    # Labels by which your monitoring finds it.
    labels: {}
    # Where you publish the runbook that the alerts link to.
    runbookUrl: ''
  dashboard:
    # Create a ConfigMap with the Grafana dashboard.
    enabled: false
    # Labels by which your monitoring finds it.
    labels: {}
networkPolicy:
  # Let agents reach only the apiserver, and close every port that is not served.
  enabled: false
  # Peers that may reach the apiserver besides agents. Include the control plane. Empty: anybody.
  apiserverFrom: []
  # Peers that may read the controller's metrics. Empty: anybody.
  metricsFrom: []
placement:
  agent:
    # Tolerations of the agent. Empty: it tolerates every taint.
    tolerations: []
    # Its PriorityClass.
    priorityClassName: ''
  apiserver:
    # Tolerations of the pods.
    tolerations: []
    # Labels that their nodes must have.
    nodeSelector: {}
    # Pod affinity.
    podAffinity: {}
    # Pod anti-affinity. Empty: prefer different nodes, then different zones.
    podAntiAffinity: {}
    # Spread constraints. They may hold Helm templates.
    topologySpreadConstraints: []
    # Their PriorityClass.
    priorityClassName: ''
  controller:
    # Tolerations of the pods.
    tolerations: []
    # Labels that their nodes must have.
    nodeSelector: {}
    # Pod affinity.
    podAffinity: {}
    # Pod anti-affinity. Empty: prefer different nodes, then different zones.
    podAntiAffinity: {}
    # Spread constraints. They may hold Helm templates.
    topologySpreadConstraints: []
    # Their PriorityClass.
    priorityClassName: brupop-controller-high-priority
resources:
  agent:
    # Requests and limits. A CPU limit under 100m is refused.
    resources:
      requests:
        cpu: 5m
        memory: 24Mi
      limits:
        memory: 96Mi
  apiserver:
    # Requests and limits. A CPU limit under 100m is refused.
    resources:
      requests:
        cpu: 10m
        memory: 64Mi
      limits:
        memory: 256Mi
  controller:
    # Requests and limits. A CPU limit under 100m is refused.
    resources:
      requests:
        cpu: 10m
        memory: 96Mi
      limits:
        memory: 256Mi
# Labels for every pod.
podLabels: {}
# Annotations for every pod.
podAnnotations: {}
extra:
  agent:
    # Labels for all of this component's objects and pods.
    labels: {}
    # Annotations for its objects.
    annotations: {}
    # Labels for its pods.
    podLabels: {}
    # Annotations for its pods.
    podAnnotations: {}
    # Environment variables, as in a pod spec. They replace the chart's own.
    env: []
  apiserver:
    # Labels for all of this component's objects and pods.
    labels: {}
    # Annotations for its objects.
    annotations: {}
    # Labels for its pods.
    podLabels: {}
    # Annotations for its pods.
    podAnnotations: {}
    # Environment variables, as in a pod spec. They replace the chart's own.
    env: []
  controller:
    # Labels for all of this component's objects and pods.
    labels: {}
    # Annotations for its objects.
    annotations: {}
    # Labels for its pods.
    podLabels: {}
    # Annotations for its pods.
    podAnnotations: {}
    # Environment variables, as in a pod spec. They replace the chart's own.
    env: []
# Accepted and, as upstream, without effect on any object.
nameOverride: ''
# Accepted and, as upstream, without effect on any object.
fullnameOverride: ''
