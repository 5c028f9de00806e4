# Up to three nodes at once, but all in one availability zone, so a workload spread over zones keeps most replicas.
apiVersion: brupop.bottlerocket.aws/v1
kind: BottlerocketUpdatePolicy
metadata:
  name: zone-by-zone
spec:
  budget:
    maxUnavailable: 3
    topologyKey: topology.kubernetes.io/zone
