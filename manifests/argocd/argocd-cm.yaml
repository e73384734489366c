# Health checks for Argo CD. Merge these keys into its ConfigMap; docs/install.md says how.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.resourcepolicy.dev_ResourcePolicy: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the operator to see this version"}
    end
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Ready" then
        local health = "Degraded"
        if condition.status == "True" then
          health = "Healthy"
        elseif condition.reason == "Progressing" then
          health = "Progressing"
        end
        return {status = health, message = condition.message}
      end
    end
    return {status = "Progressing", message = "Waiting for the operator"}
  # It only reports. A team's troubles must not make the platform's application unhealthy.
  resource.customizations.health.resourcepolicy.dev_AppliedResourcePolicy: |
    return {status = "Healthy", message = "Written by the operator"}
