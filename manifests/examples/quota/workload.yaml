# Its two replicas fit the quota, but a rollout needs room for a third.
apiVersion: v1
kind: Namespace
metadata:
  name: billing
  labels: {tier: team}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: billing}
spec:
  replicas: 2
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
        - name: api
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: 1}
