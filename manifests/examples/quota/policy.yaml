# A quota for each team. Try `resource-policy plan` with it on workload.yaml.
apiVersion: resourcepolicy.dev/v1alpha1
kind: ResourcePolicy
metadata:
  name: team-quota
spec:
  namespaceSelector:
    matchLabels: {tier: team}
  limits:
    - type: Container
      defaultRequest: {cpu: 100m}
  quota:
    hard: {requests.cpu: 2500m}
