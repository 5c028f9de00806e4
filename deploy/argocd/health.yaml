# Teaches Argo CD the health of an update policy:
#
#   kubectl patch configmap argocd-cm --namespace argocd --patch-file deploy/argocd/health.yaml
data:
  resource.customizations.health.brupop.bottlerocket.aws_BottlerocketUpdatePolicy: |
    local status = obj.status
    if status == nil or status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the controller" }
    end
    local health = {
      UpToDate = "Healthy",
      Updating = "Progressing",
      Waiting = "Suspended",
      Paused = "Suspended",
      Blocked = "Degraded",
      Halted = "Degraded",
      RollingBack = "Degraded",
      Invalid = "Degraded",
    }
    return { status = health[status.phase] or "Unknown", message = status.message }
