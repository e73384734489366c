# Right: no error. The peak is 1600m.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {team: shop}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: q, namespace: shop}
spec:
  hard: {requests.cpu: 2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, namespace: shop}
spec:
  replicas: 2
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
    spec:
      containers:
        - name: app
          image: registry.example/app:1
          resources:
            requests: {cpu: 500m, memory: 64Mi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: seed
  namespace: shop
  annotations: {helm.sh/hook: "pre-install", helm.sh/hook-delete-policy: "before-hook-creation,hook-succeeded"}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: seed
          image: registry.example/seed:1
          resources:
            requests: {cpu: 600m, memory: 64Mi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  namespace: shop
  annotations: {helm.sh/hook: "pre-upgrade", helm.sh/hook-delete-policy: "before-hook-creation,hook-succeeded"}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: registry.example/migrate:1
          resources:
            requests: {cpu: 600m, memory: 64Mi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: sweep
  namespace: shop
  annotations: {helm.sh/hook: "post-delete", helm.sh/hook-delete-policy: "before-hook-creation,hook-succeeded"}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: sweep
          image: registry.example/sweep:1
          resources:
            requests: {cpu: 600m, memory: 64Mi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: smoke
  namespace: shop
  annotations: {helm.sh/hook: "test", helm.sh/hook-delete-policy: "before-hook-creation,hook-succeeded"}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: smoke
          image: registry.example/smoke:1
          resources:
            requests: {cpu: 100m, memory: 64Mi}
