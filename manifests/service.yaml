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
---
# For the budget gate. Unlike the one above, it must not lead to an operator that is starting.
apiVersion: v1
kind: Service
metadata:
  name: resource-policy-budgets
  namespace: resource-policy-system
spec:
  selector:
    app.kubernetes.io/name: resource-policy-operator
  ports:
    - name: webhook
      port: 443
      targetPort: webhook
