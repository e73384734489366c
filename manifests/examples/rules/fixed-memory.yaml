# Memory is reserved in full, and CPU is never throttled. The mesh sizes its own sidecars.
apiVersion: resourcepolicy.dev/v1alpha1
kind: ResourcePolicy
metadata:
  name: fixed-memory
spec:
  namespaceSelector: {}
  rules:
    - name: memory-fixed
      action: Deny
      exceptContainers: [istio-proxy, istio-init, istio-validation, linkerd-proxy, linkerd-init]
      resources:
        cpu: {request: Required, limit: Forbidden}
        memory: {limit: EqualsRequest}
