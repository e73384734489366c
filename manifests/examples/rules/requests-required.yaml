# Every container, in every namespace, says what CPU and memory it needs.
apiVersion: resourcepolicy.dev/v1alpha1
kind: ResourcePolicy
metadata:
  name: requests-required
spec:
  namespaceSelector: {}
  rules:
    - name: requests
      action: Warn
      resources:
        cpu: {request: Required}
        memory: {request: Required}
