apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: resource-policy-operator
  namespace: resource-policy-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: resource-policy-operator
  endpoints:
    - port: metrics
      interval: 30s
      # Otherwise `namespace` would become the operator's own on every series.
      honorLabels: true
