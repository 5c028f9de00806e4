# Staging takes each release ahead of its waves. Production follows when staging is done: one canary, then an hour's wait, then
# the rest. If the release is halted, the nodes that have it go back.
apiVersion: brupop.bottlerocket.aws/v1
kind: BottlerocketUpdatePolicy
metadata:
  name: staging
spec:
  nodeSelector:
    matchLabels:
      pool: staging
  version:
    ignoreWaves: true
  budget:
    maxUnavailable: 50%
  onFailure: RollBack
---
apiVersion: brupop.bottlerocket.aws/v1
kind: BottlerocketUpdatePolicy
metadata:
  name: production
spec:
  nodeSelector:
    matchLabels:
      pool: production
  version:
    after: staging
  budget:
    maxUnavailable: 10%
  canary:
    nodes: 1
    soak: 1h
  onFailure: RollBack
