apiVersion: v1
kind: Namespace
metadata:
  name: ml-serving
  labels: {team: ml}
---
apiVersion: v1
kind: Namespace
metadata:
  name: ml-training
  labels: {team: ml}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trainer
  namespace: ml-training
spec:
  replicas: 1
  selector:
    matchLabels: {app: trainer}
  template:
    metadata:
      labels: {app: trainer}
    spec:
      containers:
        - name: trainer
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: 250m, memory: 256Mi}
