# Right: quota-exceeded. The server makes 2 of the 4 pods.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {team: shop}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: everyday}
value: 10
globalDefault: true
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: everyday, namespace: shop}
spec:
  hard: {requests.cpu: 1}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [everyday]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 4
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: registry.example/web:1
          resources:
            requests: {cpu: 500m, memory: 64Mi}
