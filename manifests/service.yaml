apiVersion: v1
kind: Service
metadata:
  name: resource-policy-operator
  namespace: resource-policy-system
spec:
  selector:
    app.kubernetes.io/name: resource-policy-operator
  # An operator that isn't ready must still be scraped: its metrics say why.
  publishNotReadyAddresses: true
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
