# Databases must be Guaranteed. Other pods may be what they like.
apiVersion: resourcepolicy.dev/v1alpha1
kind: ResourcePolicy
metadata:
  name: guaranteed-databases
spec:
  namespaceSelector: {}
  qos:
    minimum: Guaranteed
    action: Deny
    podSelector:
      matchLabels: {class: database}
