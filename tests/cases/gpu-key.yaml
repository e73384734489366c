# Right: quota-key-ineffective, naming requests.nvidia.com/gpu. The server admits all three pods.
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
  quota:
    hard: {nvidia.com/gpu: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: train, namespace: shop}
spec:
  replicas: 3
  selector:
    matchLabels: {app: train}
  template:
    metadata:
      labels: {app: train}
    spec:
      containers:
        - name: train
          image: registry.example/train:1
          resources:
            limits: {cpu: 100m, memory: 64Mi, nvidia.com/gpu: 1}
