# Every node runs the version named here, so each update is a reviewed commit and a revert takes the nodes back.
# A pipeline can wait for the result: kubectl wait brp/pinned --for=condition=Ready --timeout=6h
apiVersion: brupop.bottlerocket.aws/v1
kind: BottlerocketUpdatePolicy
metadata:
  name: pinned
spec:
  version:
    target: 1.31.0
    allowDowngrade: true
    ignoreWaves: true
