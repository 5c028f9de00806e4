# Both charts as one Argo CD application. Replace REPOSITORY and IMAGE.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: brupop
  namespace: argocd
spec:
  project: default
  sources:
    - repoURL: REPOSITORY
      targetRevision: main
      path: deploy/charts/bottlerocket-shadow
    - repoURL: REPOSITORY
      targetRevision: main
      path: deploy/charts/bottlerocket-update-operator
      helm:
        valuesObject:
          image: IMAGE
  destination:
    name: in-cluster
    namespace: brupop-bottlerocket-aws
  syncPolicy:
    automated: { prune: true, selfHeal: true }
    syncOptions: [CreateNamespace=true, ServerSideApply=true, RespectIgnoreDifferences=true]
    managedNamespaceMetadata:
      labels:
        # The agent mounts a socket of the host, which no stricter level allows.
        pod-security.kubernetes.io/enforce: privileged
  ignoreDifferences:
    # The controller keeps the CA current.
    - group: apiextensions.k8s.io
      kind: CustomResourceDefinition
      name: bottlerocketshadows.brupop.bottlerocket.aws
      jsonPointers: [/spec/conversion/webhook/clientConfig/caBundle]
