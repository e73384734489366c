# Needs the Prometheus Operator's CRDs. Without them, use grafana/ and prometheus/.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - grafana
  - servicemonitor.yaml
  - prometheusrule.yaml
labels:
  - pairs:
      app.kubernetes.io/name: resource-policy-operator
