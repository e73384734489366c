# Workloads to try policy.yaml on.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {tier: production}
---
# Burstable: its CPU request is below its limit.
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  replicas: 3
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart}
    spec:
      containers:
        - name: server
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: 200m, memory: 128Mi}
            limits: {cpu: 300m, memory: 128Mi}
---
# Runs without the policy. With it, the default memory limit is below this request.
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop}
spec:
  replicas: 2
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      containers:
        - name: index
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {memory: 1Gi}
---
# Sets nothing, so it gets the policy's defaults.
apiVersion: batch/v1
kind: CronJob
metadata: {name: invoices, namespace: shop}
spec:
  schedule: "0 3 1 1 *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: send
              image: registry.k8s.io/pause:3.10
