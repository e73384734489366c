# One budget for each value of the namespace label "team", however many namespaces have it.
apiVersion: resourcepolicy.dev/v1alpha1
kind: ResourcePolicy
metadata:
  name: teams
spec:
  namespaceSelector:
    matchExpressions: [{key: team, operator: Exists}]
  limits:
    - type: Container
      defaultRequest: {cpu: 100m, memory: 128Mi}
  quota:
    hard: {requests.cpu: 2, requests.memory: 8Gi}
    sharedBy: team
    overrides:
      - names: [ml]
        hard: {requests.cpu: 4}
    members:
      - names: [ml-serving]
        reserved: {requests.cpu: 25%}
