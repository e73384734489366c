# Right: autoscaler-needs-request, on the container proxy.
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
  qos: {minimum: Burstable}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: registry.example/web:1
          resources:
            requests: {cpu: 200m, memory: 64Mi}
        - name: proxy
          image: registry.example/proxy:1
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 1
  maxReplicas: 5
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
