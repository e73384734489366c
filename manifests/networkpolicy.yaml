# Optional: `kubectl apply -f` it. It allows only scrapes and the budget gate's calls in, and only
# HTTPS and DNS out.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: resource-policy-operator
  namespace: resource-policy-system
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: resource-policy-operator
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - {port: 8080, protocol: TCP}
    # From anywhere, as no selector can name the API server. The gate answers no one else.
    - ports:
        - {port: 10250, protocol: TCP}
  egress:
    # The API server's own port counts, and not its Service's. These are the usual ones.
    - ports:
        - {port: 443, protocol: TCP}
        - {port: 6443, protocol: TCP}
        - {port: 8443, protocol: TCP}
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
