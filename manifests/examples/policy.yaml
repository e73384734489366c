apiVersion: resourcepolicy.dev/v1alpha1
kind: ResourcePolicy
metadata:
  name: production
spec:
  namespaceSelector:
    matchLabels: {tier: production}
  limits:
    - type: Container
      default: {cpu: 0.5, memory: 256Mi}
      max: {cpu: 8, memory: 32Gi}
  qos:
    minimum: Guaranteed
    action: Audit
