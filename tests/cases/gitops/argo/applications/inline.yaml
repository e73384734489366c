apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: text}
spec:
  destination: {name: in-cluster, namespace: shop}
  source:
    repoURL: http://charts.invalid
    chart: web
    targetRevision: 2.0.0
    helm:
      values: |
        resources:
          requests:
            memory: 10Mi
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: object}
spec:
  destination: {name: in-cluster, namespace: shop}
  source:
    repoURL: http://charts.invalid
    chart: web
    targetRevision: 2.0.0
    helm:
      releaseName: renamed
      parameters:
        - {name: resources.limits.memory, value: 30Mi}
      valuesObject:
        resources:
          requests:
            memory: 20Mi
