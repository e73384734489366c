# Right: invalid-resource. The server refuses the Deployment.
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
  limits:
    - type: Container
      default: {cpu: 500m, memory: 256Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: alone, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: alone}
  template:
    metadata:
      labels: {app: alone}
    spec:
      containers:
        - name: alone
          image: registry.example/alone:1
          resources:
            limits: {hugepages-2Mi: 8Mi}
