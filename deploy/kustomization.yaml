# Use this folder as a base, and name your image:
#
#   images:
#     - name: localhost/brupop
#       newName: REGISTRY/brupop
#       newTag: TAG
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - brupop.yaml
