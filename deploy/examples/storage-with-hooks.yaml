# One storage node at a time. A Job puts the storage cluster into maintenance before the drain, and another waits for
# it to recover after the reboot. No node starts while a storage alert fires.
#
# Install the chart with `hooks.namespaces: [storage]`, and replace the two images and commands with your own.
apiVersion: brupop.bottlerocket.aws/v1
kind: BottlerocketUpdatePolicy
metadata:
  name: storage
spec:
  nodeSelector:
    matchLabels:
      pool: storage
  priority: 10
  budget:
    maxUnavailable: 1
  drain:
    timeout: 30m
  health:
    prometheus:
      - url: http://prometheus.monitoring:9090
        query: ALERTS{alertstate="firing", team="storage"}
  hooks:
    beforeDrain:
      namespace: storage
      cronJob: enter-maintenance
    afterReboot:
      namespace: storage
      cronJob: leave-maintenance
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: enter-maintenance
  namespace: storage
spec:
  # Only a template: while it is suspended, the schedule never fires.
  suspend: true
  schedule: '@yearly'
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: enter
              image: example.com/storage-tools:1
              command: [storage-admin, enter-maintenance, --wait, --host, $(BRUPOP_NODE)]
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: leave-maintenance
  namespace: storage
spec:
  # Only a template: while it is suspended, the schedule never fires.
  suspend: true
  schedule: '@yearly'
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: leave
              image: example.com/storage-tools:1
              command: [storage-admin, leave-maintenance, --wait, --host, $(BRUPOP_NODE)]
