# A workload whose disruption budget lets none of its pods go, so a drain of its node hangs.
apiVersion: v1
kind: Namespace
metadata:
  name: ledger
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: accounts
  namespace: ledger
spec:
  replicas: 1
  selector:
    matchLabels: {app: accounts}
  template:
    metadata:
      labels: {app: accounts}
    spec:
      containers:
        - name: server
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: 100m, memory: 64Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: accounts
  namespace: ledger
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: accounts}
