apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crds
  - namespace.yaml
  - rbac.yaml
  - deployment.yaml
  - service.yaml
  - admission/operator-guard.yaml
  - admission/policy-validation.yaml
  - admission/qos-warn.yaml
  - admission/qos-deny.yaml
  - admission/workloads.yaml
  - admission/budget-gate.yaml
labels:
  - pairs:
      app.kubernetes.io/name: resource-policy-operator
images:
  # To run an image from a registry, set newName to its repository.
  - name: resource-policy-operator
    newName: resource-policy-operator
    newTag: 0.1.0
