# A workload that nobody has sized, to try `recommend` and `fix --sizes` on.
apiVersion: v1
kind: Namespace
metadata:
  name: media
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: thumbnails, namespace: media}
spec:
  replicas: 2
  selector:
    matchLabels: {app: thumbnails}
  template:
    metadata:
      labels: {app: thumbnails}
    spec:
      containers:
        - name: resize
          image: registry.k8s.io/pause:3.10
