# Right: heap-above-limit.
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
  qos: {minimum: Guaranteed}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: auth, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: auth}
  template:
    metadata:
      labels: {app: auth}
    spec:
      containers:
        - name: auth
          image: registry.example/auth:1
          env:
            - {name: JAVA_TOOL_OPTIONS, value: -Xms1g -Xmx1500m}
