# The volume may hold 10Gi, but the namespace's default limit gets the pod evicted at 1Gi.
apiVersion: v1
kind: Namespace
metadata:
  name: scans
---
apiVersion: v1
kind: LimitRange
metadata: {name: defaults, namespace: scans}
spec:
  limits:
    - type: Container
      default: {ephemeral-storage: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: scanner, namespace: scans}
spec:
  selector:
    matchLabels: {app: scanner}
  template:
    metadata:
      labels: {app: scanner}
    spec:
      containers:
        - name: scan
          image: registry.k8s.io/pause:3.10
          volumeMounts:
            - {name: cache, mountPath: /cache}
      volumes:
        - name: cache
          emptyDir: {sizeLimit: 10Gi}
