# Two pods that don't fit on nodes with 4 CPUs and 8Gi.
apiVersion: v1
kind: Pod
metadata: {name: needs-cpu, namespace: shop}
spec:
  containers:
    - name: app
      image: registry.k8s.io/pause:3.10
      resources:
        limits: {cpu: 5, memory: 1Gi}
---
apiVersion: v1
kind: Pod
metadata: {name: needs-memory, namespace: shop}
spec:
  containers:
    - name: app
      image: registry.k8s.io/pause:3.10
      resources:
        limits: {cpu: 100m, memory: 24Gi}
