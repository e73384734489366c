apiVersion: resourcepolicy.dev/v1alpha1
kind: ResourcePolicy
metadata: {name: fixed-memory}
spec:
  namespaceSelector: {}
  rules:
    - name: memory-fixed
      action: Deny
      resources:
        memory: {limit: EqualsRequest}
