# One rule refuses this pod and the other only audits it. A baseline of it must tell them apart.
apiVersion: resourcepolicy.dev/v1alpha1
kind: ResourcePolicy
metadata: {name: p}
spec:
  namespaceSelector: {}
  rules:
    - {name: cpu, action: Deny, resources: {cpu: {request: Required}}}
    - {name: memory, action: Audit, resources: {memory: {limit: Required}}}
---
apiVersion: v1
kind: Pod
metadata: {name: a}
spec:
  containers: [{name: c, image: pause}]
