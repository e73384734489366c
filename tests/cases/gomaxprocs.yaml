# Right: fix leaves it for a decision: GOMAXPROCS would become the node's core count.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {team: shop}
---
apiVersion: resourcepolicy.dev/v1alpha1
kind: ResourcePolicy
metadata: {name: shop}
spec:
  namespaceSelector:
    matchLabels: {team: shop}
  rules:
    - name: no-cpu-limit
      resources:
        cpu: {request: Required, limit: Forbidden}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
        - name: api
          image: registry.example/api:1
          env:
            - name: GOMAXPROCS
              valueFrom:
                resourceFieldRef: {resource: limits.cpu}
          resources:
            requests: {cpu: 500m, memory: 128Mi}
            limits: {cpu: 2, memory: 128Mi}
